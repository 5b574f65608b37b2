/** Unique, trend-increasing 64-bit IDs. Start at {@link io.idgen.Generator}. */
module io.idgen {
    exports io.idgen;
}
