package io.idgen;

import java.time.Duration;

/** A piece of background work, as a {@linkplain Generator#setListener listener} sees it. Immutable. */
public final class Event {
    /** The kind of work. Later versions may add constants. */
    public enum Type {
        /** A lease that a caller waits for. */
        REFILL,
        /** A lease that is taken ahead of need. */
        PREFETCH,
        /** The periodic check of every sequence in use. */
        CHECK
    }

    /** A listener hears of each event twice. */
    public enum Phase {
        /** It has left the queue. */
        BEFORE,
        /** Its work is over, however it ended. */
        AFTER
    }

    private final Type type;
    private final Phase phase;
    private final String name;
    private final long number;
    private final Duration queued;
    private final Duration duration;
    private final Status status;
    private final String message;

    /** Takes the fields of a C {@code idgen_event}. */
    Event(int type, int phase, byte[] name, long number, long queuedNs, long durationNs, int status, byte[] message) {
        this.type = Type.values()[type - 1];
        this.phase = Phase.values()[phase];
        this.name = Utf8.decode(name);
        this.number = number;
        this.queued = Duration.ofNanos(queuedNs);
        this.duration = Duration.ofNanos(durationNs);
        this.status = Status.of(status);
        this.message = Utf8.decode(message);
    }

    /** False for a type of event that only a newer C library has. */
    static boolean isKnown(int type) {
        return type <= Type.values().length;
    }

    /** {@return the kind of work} */
    public Type type() {
        return type;
    }

    /** {@return whether the work is about to start or is over} */
    public Phase phase() {
        return phase;
    }

    /** {@return the sequence, or "" if the event is not about one} */
    public String name() {
        return name;
    }

    /** {@return a number that rises in order of submission, and is the same before and after} */
    public long number() {
        return number;
    }

    /** {@return how long the event was queued} */
    public Duration queued() {
        return queued;
    }

    /** {@return how long the work took; zero before it} */
    public Duration duration() {
        return duration;
    }

    /** {@return the outcome; {@link Status#OK} before the work} */
    public Status status() {
        return status;
    }

    /** {@return why the work failed; with {@link Status#OK}, a fault that it got past, or ""} */
    public String message() {
        return message;
    }

    @Override
    public String toString() {
        return "Event[type=%s, phase=%s, name=%s, number=%s, queued=%s, duration=%s, status=%s, message=%s]"
                .formatted(type, phase, name, number, queued, duration, status, message);
    }
}
