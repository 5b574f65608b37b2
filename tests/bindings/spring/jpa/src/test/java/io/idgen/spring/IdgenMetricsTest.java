package io.idgen.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idgen.Generator;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IdgenMetricsTest {
    @TempDir
    Path folder;

    /** Leaves out the values that move by themselves, and writes the others in one way. */
    private static List<String> comparable(String prometheus) {
        return prometheus.lines().map(line -> {
            int space = line.lastIndexOf(' ');
            if (line.startsWith("#")) {
                return line;
            }
            boolean moves = line.matches("idgen_(runway|events).*");
            return line.substring(0, space) + (moves ? "" : " " + Double.parseDouble(line.substring(space)));
        }).toList();
    }

    @Test
    void aScrapeSaysWhatTheLibrarysOwnTextDoesFromOneSnapshot() {
        var snapshots = new AtomicInteger();
        var registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        try (var ids = Generator.open("file:%1$s/a mirror=file:%1$s/b runway=0s".formatted(folder));
                var metrics = new IdgenMetrics(() -> {
                    snapshots.incrementAndGet();
                    return ids.statistics();
                })) {
            ids.sequence("orders").reserve(7);
            ids.next("a\"b\\订单");
            long began = System.nanoTime();
            metrics.bindTo(registry);
            String scraped = registry.scrape();

            assertThat(snapshots.get()).isBetween(1, 1 + (int) Duration.ofNanos(System.nanoTime() - began).toSeconds());
            assertThat(scraped).contains("idgen_ids_issued_total{sequence=\"orders\"} 7.0");
            assertThat(comparable(scraped)).containsExactlyInAnyOrderElementsOf(comparable(ids.metrics()));
        }
    }

    @Test
    void aLaterSequenceGetsMetersWithNobodyScrapingAndTheyOutliveTheGenerator() {
        var registry = new SimpleMeterRegistry();
        var snapshots = new AtomicInteger();
        var ids = Generator.open("file:" + folder);
        try (var metrics = new IdgenMetrics(() -> {
            snapshots.incrementAndGet();
            return ids.statistics();
        })) {
            metrics.bindTo(registry);
            ids.sequence("late").reserve(3);
            var search = registry.find("idgen.ids.issued").tag("sequence", "late");
            var issued = await().atMost(Duration.ofMinutes(1)).until(search::functionCounter, meter -> meter != null);

            ids.close();
            int before = snapshots.get();
            await().until(() -> issued.count() == 3 && snapshots.get() > before);
        }
    }
}
