package io.idgen;

import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;

/** One sequence in the {@link Statistics}. Immutable. */
public final class SequenceStatistics {
    private final Json json;

    SequenceStatistics(Json json) {
        this.json = json;
    }

    /** {@return the sequence's name} */
    public String name() {
        return json.text("name");
    }

    /** {@return "counter", "time" or "scrambled"} */
    public String kind() {
        return json.text("kind");
    }

    /** {@return the IDs handed to callers and cursors} */
    public long issued() {
        return json.integer("issued").orElseThrow();
    }

    /** {@return the IDs that were leased and given up, because claims crossed or a strict caller had left} */
    public long skipped() {
        return json.integer("skipped").orElseThrow();
    }

    /** {@return the IDs left in the live buffer} */
    public long live() {
        return json.integer("live").orElseThrow();
    }

    /** {@return the IDs in the standby buffer} */
    public long standby() {
        return json.integer("standby").orElseThrow();
    }

    /** {@return the IDs in both buffers} */
    public long buffered() {
        return live() + standby();
    }

    /** {@return the mark after this generator's last claim} Empty before the first. */
    public OptionalLong mark() {
        return json.integer("mark");
    }

    /** {@return the IDs from that mark to {@code max_id}} */
    public OptionalLong rangeLeft() {
        return json.integer("range_left");
    }

    /** {@return the size of the last lease} */
    public long step() {
        return json.integer("step").orElseThrow();
    }

    /** {@return the IDs taken per second} */
    public double rate() {
        return json.real("rate").orElseThrow();
    }

    /** {@return how long the buffers last at that rate} Empty when idle. */
    public OptionalDouble runwaySeconds() {
        return json.real("runway_seconds");
    }

    /** {@return the callers that wait now} */
    public long waiting() {
        return json.integer("waiting").orElseThrow();
    }

    /** {@return whether a refill is queued or running} */
    public boolean refilling() {
        return json.flag("refilling");
    }

    /** {@return the draws that had to wait, the first included} */
    public long stalls() {
        return json.integer("stalls").orElseThrow();
    }

    /** {@return their total wait} */
    public double stallSeconds() {
        return json.real("stall_seconds").orElseThrow();
    }

    /** {@return the claims that succeeded} */
    public long leases() {
        return json.integer("leases").orElseThrow();
    }

    /** {@return their total time} */
    public double leaseSeconds() {
        return json.real("lease_seconds").orElseThrow();
    }

    /** {@return the claims that failed} */
    public long leaseFailures() {
        return json.integer("lease_failures").orElseThrow();
    }

    /** {@return whether the last claim failed} */
    public boolean failing() {
        return json.flag("failing");
    }

    /** {@return the last failure, also after recovery} */
    public Optional<Failure> lastError() {
        return json.object("last_error").map(Failure::new);
    }
}
