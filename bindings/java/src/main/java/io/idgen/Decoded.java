package io.idgen;

import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The parts of an ID, from {@link Sequence#decode}: a time, a slot and a count for {@code kind=time}, and
 * otherwise {@code n}. Immutable.
 */
public final class Decoded {
    private final String json;
    private final Json parts;

    Decoded(String json) {
        this.json = json;
        parts = Json.parse(json);
    }

    /** {@return the counter's value that the ID was made from} Empty for {@code kind=time}. */
    public OptionalLong n() {
        return number("n");
    }

    /** {@return the start of the ID's tick} Only for {@code kind=time}. */
    public Optional<Instant> time() {
        return number("unix_ms").stream().mapToObj(Instant::ofEpochMilli).findFirst();
    }

    /** {@return the slot that the ID's process held} Only for {@code kind=time}. */
    public OptionalLong slot() {
        return number("slot");
    }

    /** {@return the count within the tick, which starts at random} Only for {@code kind=time}. */
    public OptionalLong count() {
        return number("count");
    }

    private OptionalLong number(String name) {
        return parts.integer(name);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Decoded decoded && json.equals(decoded.json);
    }

    @Override
    public int hashCode() {
        return json.hashCode();
    }

    /** {@return the parts as one JSON object} */
    @Override
    public String toString() {
        return json;
    }
}
