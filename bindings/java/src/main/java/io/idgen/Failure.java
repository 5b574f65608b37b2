package io.idgen;

import java.util.Locale;
import java.util.Optional;

/** A failure in the {@link Statistics}. It never holds a password. Immutable. */
public final class Failure {
    /** How far a failure reaches. Later versions may add constants. */
    public enum Scope {
        /** One sequence. The store answered, and the others go on. */
        NAME,
        /** A request that broke off or got no answer. A new connection may work. */
        CONNECTION,
        /** Every sequence. */
        STORE
    }

    private final Json json;

    Failure(Json json) {
        this.json = json;
    }

    /** {@return the kind of failure} */
    public Status status() {
        return Status.valueOf(json.text("status"));
    }

    /** {@return the cause and the fix, for people} */
    public String message() {
        return json.text("message");
    }

    /** {@return how far it reaches} */
    public Scope scope() {
        return Scope.valueOf(json.text("scope").toUpperCase(Locale.ROOT));
    }

    /** {@return what to do about it, if that is known} */
    public Optional<String> fix() {
        return Optional.ofNullable(json.text("fix"));
    }
}
