package io.idgen;

import java.time.Instant;
import java.time.LocalDate;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The parts of an ID, from {@link Sequence#decode(long)} or {@link Sequence#decode(String)}: a time, a slot and
 * a count for {@code kind=time}, and otherwise {@code n}. Immutable.
 */
public final class Decoded {
    private final String json;
    private final Json parts;

    Decoded(String json) {
        this.json = json;
        parts = Json.parse(json);
    }

    /** {@return "counter", "time" or "scrambled"} A name that no section matches has the config's default kind. */
    public String kind() {
        return parts.text("kind");
    }

    /** {@return the ID that a text stands for} Only for a text, and not with a {@code reset}. */
    public OptionalLong id() {
        return number("id");
    }

    /** {@return the name of the period, such as 2026-12-25, 2026-W52 or 2026} Only with a {@code reset}. */
    public Optional<String> period() {
        return Optional.ofNullable(parts.text("period"));
    }

    /** {@return the day of the draw, in the sequence's {@code zone}} Only if the text shows it. */
    public Optional<LocalDate> date() {
        return Optional.ofNullable(parts.text("date")).map(LocalDate::parse);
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
