package io.idgen.spring;

import io.idgen.Generator;
import io.idgen.IdgenException;
import io.idgen.SequenceStatistics;
import io.idgen.Statistics;
import io.idgen.StoreStatistics;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;

/** The meters of {@link Generator#metrics}, which get the same names in a Prometheus registry. */
public final class IdgenMetrics implements MeterBinder, AutoCloseable {
    /** Micrometer does not say when a scrape starts, so meters that are read within this time share a snapshot. */
    private static final long SNAPSHOT_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long DISCOVERY_SECONDS = 5;

    private static final List<Family<SequenceStatistics>> PER_SEQUENCE = List.of(
            counter("ids.issued", "IDs handed to callers and cursors.", SequenceStatistics::issued),
            counter("ids.skipped", "IDs given up for crossed claims, strict callers that left, or shards.",
                    SequenceStatistics::skipped),
            gauge("ids.buffered", "IDs left in the live and standby buffers.", SequenceStatistics::buffered),
            gauge("ids.left", "IDs between the last known mark and max_id.",
                    each -> each.rangeLeft().isPresent() ? each.rangeLeft().getAsLong() : Double.NaN),
            gauge("runway.seconds", "How long the buffers last at the measured rate.",
                    each -> each.runwaySeconds().orElse(Double.POSITIVE_INFINITY)),
            gauge("step.ids", "Size of the last lease.", SequenceStatistics::step),
            gauge("waiting.callers", "Callers that are waiting for a lease.", SequenceStatistics::waiting),
            counter("stalls", "Draws that had to wait for a lease.", SequenceStatistics::stalls),
            counter("stall.seconds", "Time that draws spent waiting.", SequenceStatistics::stallSeconds),
            counter("leases", "Claims that succeeded.", SequenceStatistics::leases),
            counter("lease.seconds", "Time spent in claims that succeeded.", SequenceStatistics::leaseSeconds),
            counter("lease.failures", "Claims that failed.", SequenceStatistics::leaseFailures));

    private static final List<Family<StoreStatistics>> PER_STORE = List.of(
            gauge("store.up", "1 if the store answered the last time that it was asked.", each -> each.up() ? 1 : 0),
            gauge("store.behind.marks", "Marks that the store has missed and has yet to be handed.",
                    StoreStatistics::behind));

    private static final List<Family<Statistics>> PER_GENERATOR = List.of(
            gauge("store.down", "1 while a mirrored store or a ledger's front store is skipped.",
                    all -> all.storeDown().isPresent() ? 1 : 0),
            counter("store.failures", "Failed calls to mirrored stores or to a ledger's front store.",
                    Statistics::storeFailures),
            counter("repairs", "Times that such a store was found behind, and was raised.", Statistics::repairs),
            gauge("events.queued", "Events that wait for a thread.", all -> all.queued().size()),
            gauge("events.running", "Events under way.", all -> all.running().size()));

    private final Supplier<Statistics> source;
    private final Map<String, SequenceStatistics> sequences = new ConcurrentHashMap<>();
    private final ScheduledExecutorService discovery = Executors.newSingleThreadScheduledExecutor(task -> {
        var thread = new Thread(task, "idgen-meters");
        thread.setDaemon(true);
        return thread;
    });
    private Statistics latest;
    private long takenAt;

    /**
     * Makes meters for one generator.
     *
     * @param source such as {@code generator::statistics}
     */
    public IdgenMetrics(Supplier<Statistics> source) {
        this.source = source;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        List<StoreStatistics> stores = snapshot().stores();
        register(registry, PER_GENERATOR, Tags.empty(), this::snapshot);
        for (var store : stores) {
            int index = stores.indexOf(store);
            var tags = Tags.of("role", store.role(), "store", store.store());
            register(registry, PER_STORE, tags, () -> snapshot().stores().get(index));
        }
        // A generator has one listener, which is the application's, so new sequences are found by looking.
        var known = new HashSet<String>();
        Runnable discover = () -> registerNewSequences(registry, known);
        discover.run();
        discovery.scheduleWithFixedDelay(discover, DISCOVERY_SECONDS, DISCOVERY_SECONDS, TimeUnit.SECONDS);
    }

    /** Stops looking for new sequences. */
    @Override
    public void close() {
        discovery.shutdownNow();
    }

    private void registerNewSequences(MeterRegistry registry, Set<String> known) {
        snapshot();
        for (String name : sequences.keySet()) {
            if (known.add(name)) {
                register(registry, PER_SEQUENCE, Tags.of("sequence", name), () -> {
                    snapshot();
                    return sequences.get(name);
                });
            }
        }
    }

    private synchronized Statistics snapshot() {
        if (latest == null || System.nanoTime() - takenAt > SNAPSHOT_NANOS) {
            try {
                latest = source.get();
                latest.sequences().forEach(sequence -> sequences.put(sequence.name(), sequence));
            } catch (IdgenException closed) {
                // A registry may publish once more after the generator has closed, and gets the last values.
                if (latest == null) {
                    throw closed;
                }
            }
            takenAt = System.nanoTime();
        }
        return latest;
    }

    private <T> void register(MeterRegistry registry, List<Family<T>> families, Tags tags, Supplier<T> row) {
        for (var family : families) {
            String name = "idgen." + family.name();
            ToDoubleFunction<IdgenMetrics> value = self -> family.value().applyAsDouble(row.get());
            if (family.isCounter()) {
                FunctionCounter.builder(name, this, value).description(family.help()).tags(tags).register(registry);
            } else {
                Gauge.builder(name, this, value).description(family.help()).tags(tags).register(registry);
            }
        }
    }

    private static <T> Family<T> counter(String name, String help, ToDoubleFunction<T> value) {
        return new Family<>(name, help, true, value);
    }

    private static <T> Family<T> gauge(String name, String help, ToDoubleFunction<T> value) {
        return new Family<>(name, help, false, value);
    }

    private record Family<T>(String name, String help, boolean isCounter, ToDoubleFunction<T> value) {}
}
