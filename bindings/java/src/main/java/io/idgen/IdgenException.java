package io.idgen;

/** A failed call. The message gives the cause and, if known, the fix; {@link #status()} gives the kind. */
public final class IdgenException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** The kind of failure. */
    private final Status status;

    IdgenException(Status status, String message) {
        super(message);
        this.status = status;
    }

    /** {@return the kind of failure, never {@link Status#OK}} */
    public Status status() {
        return status;
    }
}
