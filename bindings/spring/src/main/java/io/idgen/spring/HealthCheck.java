package io.idgen.spring;

import io.idgen.Failure;
import io.idgen.Generator;
import io.idgen.IdgenException;
import io.idgen.SequenceStatistics;
import io.idgen.Statistics;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;

/** A generator's health, from its statistics alone, in a form that suits both Boot 3 and Boot 4. */
final class HealthCheck {
    /**
     * How long a failure counts. Some sequences try the store again only when they are drawn from, and an
     * application that stayed DOWN would get no request to draw for.
     */
    private static final Duration MEMORY = Duration.ofSeconds(30);
    private static final int MOST_LISTED = 20;

    record Report(String status, Map<String, Object> details) {}

    /** A sequence's count of failed claims, and when a check first saw it. */
    private record Sighting(long failures, long nanos) {}

    private final Generator generator;
    private final LongSupplier nanoTime;
    private final Map<String, Sighting> sightings = new HashMap<>();

    HealthCheck(Generator generator, LongSupplier nanoTime) {
        this.generator = generator;
        this.nanoTime = nanoTime;
    }

    synchronized Report report() {
        Statistics statistics;
        try {
            statistics = generator.statistics();
        } catch (IdgenException failure) {
            return new Report("DOWN", Map.of("error", failure.getMessage()));
        }
        List<SequenceStatistics> failing = statistics.sequences().stream().filter(SequenceStatistics::failing).toList();
        var starved = failing.stream().filter(HealthCheck::isStarved).filter(this::failedLately).toList();
        var details = Map.<String, Object>of("stores", stores(statistics), "failing", reasons(failing));
        return new Report(starved.isEmpty() ? "UP" : "DOWN", details);
    }

    /** Buffered IDs carry a sequence through an outage, and one name's own trouble says nothing of the rest. */
    private static boolean isStarved(SequenceStatistics failing) {
        return failing.buffered() == 0
                && failing.lastError().filter(last -> last.scope() != Failure.Scope.NAME).isPresent();
    }

    private boolean failedLately(SequenceStatistics failing) {
        var now = new Sighting(failing.leaseFailures(), nanoTime.getAsLong());
        var first = sightings.merge(
                failing.name(), now, (old, fresh) -> old.failures() == fresh.failures() ? old : fresh);
        return failing.refilling() || now.nanos() - first.nanos() < MEMORY.toNanos();
    }

    private static Map<String, Object> stores(Statistics statistics) {
        var stores = new LinkedHashMap<String, Object>();
        for (var store : statistics.stores()) {
            var state = new LinkedHashMap<String, Object>();
            state.put("url", store.store());
            state.put("up", store.up());
            store.error().ifPresent(error -> state.put("error", error.message()));
            stores.put(store.role(), state);
        }
        return stores;
    }

    private static Map<String, String> reasons(List<SequenceStatistics> failing) {
        var reasons = new LinkedHashMap<String, String>();
        failing.stream()
                .sorted(Comparator.comparing(HealthCheck::isStarved).reversed())
                .limit(MOST_LISTED)
                .forEach(each -> reasons.put(each.name(), each.lastError().map(Failure::message).orElse("")));
        return reasons;
    }
}
