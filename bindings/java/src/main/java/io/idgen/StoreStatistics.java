package io.idgen;

import java.util.Optional;

/** What a generator has seen of one store while leasing. Immutable. */
public final class StoreStatistics {
    private final Json json;

    StoreStatistics(Json json) {
        this.json = json;
    }

    /** {@return "store", "ledger", or "mirror1" to "mirror4"} */
    public String role() {
        return json.text("role");
    }

    /** {@return its URL, without credentials} */
    public String store() {
        return json.text("store");
    }

    /** {@return whether it answered when it was last asked} */
    public boolean up() {
        return json.flag("up");
    }

    /** {@return why it is not up} */
    public Optional<Failure> error() {
        return json.object("error").map(Failure::new);
    }

    /** {@return the marks that it has missed, and that this generator has yet to hand to it} */
    public long behind() {
        return json.integer("behind").orElseThrow();
    }

    /** {@return the failed calls to it} For a lone store, the sequences count them instead. */
    public long failures() {
        return json.integer("failures").orElseThrow();
    }

    /** {@return the times that it was found behind, and was raised} */
    public long repairs() {
        return json.integer("repairs").orElseThrow();
    }
}
