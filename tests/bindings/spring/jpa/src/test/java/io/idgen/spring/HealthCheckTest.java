package io.idgen.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.InstanceOfAssertFactories.MAP;
import static org.awaitility.Awaitility.await;

import io.idgen.Generator;
import io.idgen.IdgenException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HealthCheckTest {
    @TempDir
    Path folder;

    private static HealthCheck.Report reportOf(Generator ids) {
        return new HealthCheck(ids, System::nanoTime).report();
    }

    private void breakFolder(String name) throws IOException {
        Files.move(folder.resolve(name), folder.resolve(name + "-gone"));
        Files.createFile(folder.resolve(name));
    }

    private static void signal(String signal, Process process) throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + signal + " " + process.pid()).start().waitFor()).isZero();
    }

    @Test
    void aFrozenStoreIsAnOutageOnlyOnceTheBuffersAreEmpty() throws Exception {
        Path socket = folder.resolve("redis");
        var command = new ProcessBuilder("redis-server", "--port", "0", "--unixsocket", socket.toString());
        Process redis = command.directory(folder.toFile()).redirectOutput(folder.resolve("log").toFile()).start();
        try {
            await().until(() -> Files.exists(socket));
            try (var ids = Generator.open("redis+unix://" + socket
                    + " ledger=none timeout=1s step=10 max_step=10 runway=0s prefetch=100%")) {
                var check = new HealthCheck(ids, System::nanoTime);
                ids.next("orders");
                await().until(() -> ids.statistics().sequences().get(0).buffered() == 19);
                signal("STOP", redis);
                IntStream.range(0, 10).forEach(each -> ids.next("orders"));
                await().until(() -> !check.report().details().get("failing").equals(Map.of()));
                assertThat(check.report().status()).isEqualTo("UP");

                IntStream.range(0, 9).forEach(each -> ids.next("orders"));
                assertThat(check.report().status()).isEqualTo("DOWN");

                signal("CONT", redis);
                var stores = Map.of("store", Map.of("url", ids.statistics().store(), "up", true));
                var healthy = new HealthCheck.Report("UP", Map.of("stores", stores, "failing", Map.of()));
                await().atMost(Duration.ofMinutes(1))
                        .untilAsserted(() -> assertThat(check.report()).isEqualTo(healthy));
            }
        } finally {
            redis.destroyForcibly().waitFor();
        }
    }

    @Test
    void oneMirrorDownIsADetailAndTwoAreAnOutage() throws IOException {
        try (var ids = Generator.open(
                "file:%1$s/a mirror=file:%1$s/b mirror=file:%1$s/c timeout=1s".formatted(folder))) {
            breakFolder("c");
            ids.next("orders");
            var report = reportOf(ids);
            assertThat(report.status()).isEqualTo("UP");
            assertThat(report.details()).extractingByKey("stores", MAP).extractingByKey("mirror2", MAP)
                    .containsEntry("up", false).containsKey("error");

            breakFolder("b");
            assertThatThrownBy(() -> ids.next("invoices")).isInstanceOf(IdgenException.class);
            await().until(() -> reportOf(ids).status().equals("DOWN"));
        }
    }

    @Test
    void aFailureThatNothingRetriesCountsForHalfAMinute() throws IOException {
        try (var ids = Generator.open("file:%1$s/a mirror=file:%1$s/b timeout=1s order=strict".formatted(folder))) {
            var seconds = new AtomicLong();
            var check = new HealthCheck(ids, () -> TimeUnit.SECONDS.toNanos(seconds.get()));
            breakFolder("b");
            for (int outage = 0; outage < 2; outage++) {
                assertThatThrownBy(() -> ids.next("invoices")).isInstanceOf(IdgenException.class);
                await().until(() -> !ids.statistics().sequences().get(0).refilling());
                assertThat(check.report().status()).isEqualTo("DOWN");
                seconds.addAndGet(29);
                assertThat(check.report().status()).isEqualTo("DOWN");
                await().until(() -> seconds.addAndGet(30) > 0 && check.report().status().equals("UP"));
            }
        }
    }

    @Test
    void aMistypedOrSpentNameLeavesItUp() {
        try (var ids = Generator.open("file:" + folder + " create=false max_id=5")) {
            ids.sequence("spent").advance(5);
            assertThatThrownBy(() -> ids.next("spent")).hasMessageContaining("max_id");
            assertThatThrownBy(() -> ids.next("odrers")).hasMessageContaining("create=false");
            assertThatThrownBy(ids.sequence("odrers")::next).hasMessageContaining("create=false");
            assertThat(reportOf(ids).status()).isEqualTo("UP");
        }
    }

    @Test
    void aDamagedMarkIsADetail() throws IOException {
        try (var ids = Generator.open("file:" + folder)) {
            ids.next("orders");
            ids.discard();
            try (var files = Files.walk(folder)) {
                for (var file : files.filter(Files::isRegularFile).toList()) {
                    Files.writeString(file, "not a mark");
                }
            }
            assertThatThrownBy(() -> ids.next("orders")).isInstanceOf(IdgenException.class);
            var report = reportOf(ids);
            assertThat(report.status()).isEqualTo("UP");
            assertThat(report.details()).extractingByKey("failing", MAP).containsOnlyKeys("orders");
        }
    }

    @Test
    void aClosedGeneratorIsDown() {
        var ids = Generator.open("file:" + folder);
        ids.close();
        assertThat(reportOf(ids).status()).isEqualTo("DOWN");
    }
}
