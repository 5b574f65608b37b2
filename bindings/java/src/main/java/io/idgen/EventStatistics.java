package io.idgen;

/** A queued or running event in the {@link Statistics}. Immutable. */
public final class EventStatistics {
    private final Json json;

    EventStatistics(Json json) {
        this.json = json;
    }

    /** {@return the kind of work: "refill", "prefetch", "check" or "connect"} */
    public String type() {
        return json.text("type");
    }

    /** {@return the sequence, or "" if the event is not about one} */
    public String name() {
        return json.text("name");
    }

    /** {@return the number that a listener sees} */
    public long number() {
        return json.integer("number").orElseThrow();
    }

    /** {@return the pool of threads that runs it} */
    public String pool() {
        return json.text("pool");
    }

    /** {@return the time since it was submitted} */
    public double ageSeconds() {
        return json.real("age_seconds").orElseThrow();
    }
}
