package io.idgen;

import java.util.List;
import java.util.Optional;

/** A snapshot from {@link Generator#statistics}, with the fields of {@link Generator#stats}. Immutable. */
public final class Statistics {
    private final Json json;

    Statistics(Json json) {
        this.json = json;
    }

    /** {@return where ranges are leased, without credentials} */
    public String store() {
        return json.text("store");
    }

    /** {@return the sequences that the generator has used, sorted by name} */
    public List<SequenceStatistics> sequences() {
        return json.list("sequences", SequenceStatistics::new);
    }

    /** {@return each store, in the config's order} */
    public List<StoreStatistics> stores() {
        return health().list("stores", StoreStatistics::new);
    }

    /** {@return why a mirrored store or a ledger's front store is being skipped, while one is} */
    public Optional<Failure> storeDown() {
        return health().object("store_down").map(Failure::new);
    }

    /** {@return the failed calls to such stores} */
    public long storeFailures() {
        return health().integer("store_failures").orElseThrow();
    }

    /** {@return the times that such a store was found behind, and was raised} */
    public long repairs() {
        return health().integer("repairs").orElseThrow();
    }

    /** {@return the number of the library's threads} */
    public long threads() {
        return executor().integer("threads").orElseThrow();
    }

    /** {@return the events that wait for a thread} */
    public List<EventStatistics> queued() {
        return executor().list("queued", EventStatistics::new);
    }

    /** {@return the events under way} */
    public List<EventStatistics> running() {
        return executor().list("running", EventStatistics::new);
    }

    /** {@return the config's {@code timeout}} */
    public double timeoutSeconds() {
        return json.real("timeout_seconds").orElseThrow();
    }

    private Json health() {
        return json.object("health").orElseThrow();
    }

    private Json executor() {
        return json.object("executor").orElseThrow();
    }
}
