package io.idgen;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class StatisticsTest extends Fixture {
    @Test
    void aSequenceHasItsCountsAndASnapshotKeepsThem() {
        var ids = open("step=100 max_step=100 prefetch=0% runway=0s");
        draw(ids.sequence("orders"), 107);
        SequenceStatistics orders = ids.statistics().sequences().get(0);
        ids.next("orders");

        assertEquals(List.of("orders", "counter"), List.of(orders.name(), orders.kind()));
        assertEquals(List.of(107L, 93L, 0L, 93L),
                List.of(orders.issued(), orders.live(), orders.standby(), orders.buffered()));
        assertEquals(OptionalLong.of(200), orders.mark());
        assertEquals(OptionalLong.of(Long.MAX_VALUE - 200), orders.rangeLeft());
        assertEquals(List.of(100L, 2L, 2L), List.of(orders.step(), orders.stalls(), orders.leases()));
        assertEquals(List.of(0L, 0L, 0L), List.of(orders.waiting(), orders.leaseFailures(), orders.skipped()));
        assertTrue(orders.stallSeconds() > 0 && orders.leaseSeconds() > 0);
        assertEquals(93, orders.rate() * orders.runwaySeconds().orElseThrow(), 1e-6);
        assertFalse(orders.failing());
        assertEquals(Optional.empty(), orders.lastError());
    }

    @Test
    void namesComeBackAsTheyWereGiven() {
        var ids = open("");
        var names = List.of("\"},{\"name\":\"x", "\\u0041\\", "a b/c", "订单😀");
        names.forEach(ids::next);
        assertEquals(names, ids.statistics().sequences().stream().map(SequenceStatistics::name).toList());
    }

    @Test
    void aFailureHasItsStatusScopeAndMessage() throws Exception {
        open("").next("orders");
        try (var files = Files.walk(folder)) {
            for (var file : files.filter(Files::isRegularFile).toList()) {
                Files.writeString(file, "not a mark");
            }
        }
        var ids = open("");
        var thrown = assertThrows(IdgenException.class, () -> ids.next("orders"));

        SequenceStatistics orders = ids.statistics().sequences().get(0);
        Failure failure = orders.lastError().orElseThrow();
        assertTrue(orders.failing());
        assertEquals(1, orders.leaseFailures());
        assertEquals(OptionalLong.empty(), orders.mark());
        assertEquals(List.of(Status.CORRUPT, Failure.Scope.NAME), List.of(failure.status(), failure.scope()));
        assertTrue(thrown.getMessage().contains(failure.message()), failure.message());
        assertTrue(failure.message().endsWith("; " + failure.fix().orElseThrow()), failure.message());
    }

    @Test
    void eachMirrorIsListedAndOneThatIsDownSaysWhy() throws Exception {
        try (var ids = Generator.open("store=file:%1$s/a mirror=file:%1$s/b mirror=file:%1$s/c".formatted(folder))) {
            Files.move(folder.resolve("c"), folder.resolve("gone"));
            Files.createFile(folder.resolve("c"));
            ids.next("orders");

            Statistics all = ids.statistics();
            assertEquals(List.of("store", "mirror1", "mirror2"),
                    all.stores().stream().map(StoreStatistics::role).toList());
            assertEquals(List.of(true, true, false), all.stores().stream().map(StoreStatistics::up).toList());
            StoreStatistics down = all.stores().get(2);
            assertEquals("file:" + folder.resolve("c"), down.store());
            assertTrue(all.store().contains(down.store()), all.store());
            assertTrue(all.storeDown().orElseThrow().message().contains(down.error().orElseThrow().message()));
            assertTrue(down.failures() > 0);
            assertEquals(down.failures(), all.storeFailures());
            assertEquals(List.of(1L, 0L, 0L), List.of(down.behind(), down.repairs(), all.repairs()));
        }
    }

    @Test
    void anEventUnderWayIsListed() throws Exception {
        var ids = open("");
        var number = new CompletableFuture<Long>();
        var seen = new CompletableFuture<Statistics>();
        ids.setListener(event -> {
            if (event.type() == Event.Type.REFILL && number.complete(event.number())) {
                seen.complete(ids.statistics());
            }
        });
        ids.next("orders");

        Statistics during = seen.get();
        var refill = during.running().stream().filter(event -> event.type().equals("refill")).findAny().orElseThrow();
        assertEquals(List.of("orders", number.get()), List.of(refill.name(), refill.number()));
        assertTrue(refill.pool().startsWith("idgen-") && refill.ageSeconds() > 0 && during.threads() > 0);
        assertTrue(during.queued().stream().noneMatch(event -> event.number() == refill.number()));
        assertTrue(during.sequences().get(0).refilling());
    }

    @Test
    void theTimeoutIsTheConfigs() {
        try (var ids = Generator.open("file:" + folder + " timeout=7500ms")) {
            assertEquals(7.5, ids.statistics().timeoutSeconds());
        }
    }

    @Test
    void aClosedGeneratorHasNone() {
        var ids = open("");
        ids.close();
        assertFails(Status.CLOSED, "closed", ids::statistics);
    }

    @Test
    void theReaderKnowsEveryEscapeAndFormOfNumber() {
        var json = Json.parse("{\"s\":\"\\\"\\\\\\/\\b\\f\\n\\r\\t\\u001f\",\"x\":1.5e-7,\"none\":null,\"l\":[{},{}]}");
        assertEquals("\"\\/\b\f\n\r\t\037", json.text("s"));
        assertEquals(OptionalDouble.of(1.5e-7), json.real("x"));
        assertEquals(OptionalLong.empty(), json.integer("none"));
        assertEquals(2, json.list("l", item -> item).size());
    }
}
