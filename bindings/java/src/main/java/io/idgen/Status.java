package io.idgen;

/** How a call or an event ended. Later versions may add constants. */
public enum Status {
    // Each constant's ordinal is its code in idgen.h.

    /** Success. */
    OK,
    /** A bad argument or name. */
    INVALID,
    /** A bad config, bad credentials or a missing privilege. */
    CONFIG,
    /** No lease within {@code timeout}. The generator keeps trying, and recovers by itself. */
    UNAVAILABLE,
    /** Too few IDs are left up to {@code max_id}. */
    EXHAUSTED,
    /** A call from inside a listener would have to wait. */
    WOULD_BLOCK,
    /** The generator is closed. */
    CLOSED,
    /** What the store holds for the sequence is not a valid mark (the last ID leased). */
    CORRUPT,
    /** No store knows the name, and {@code create=false}. */
    UNKNOWN_SEQUENCE,
    /** The generator holds {@code max_sequences} already. */
    LIMIT,
    /** A bug in the library was contained. The generator is still usable. */
    INTERNAL;

    private static final Status[] BY_CODE = values();

    static Status of(int code) {
        return code < BY_CODE.length ? BY_CODE[code] : INTERNAL;
    }
}
