package io.idgen;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;

/** What a service needs besides draws: tests of its own, variables, snapshots, UUIDs and a log. */
class ServiceTest extends Fixture {
    private static final String REAL_CONFIG = """
            store = mysql://app:${A_PASSWORD_THAT_IS_NOT_SET}@127.0.0.1:1/shop
            [orders] format='ORD-{date:%Y%m%d}-{n:3}' reset=day
            [users] kind=scrambled key=${A_KEY_THAT_IS_NOT_SET}
            [messages] kind=time
            """;

    private static List<String> oneRun() {
        try (var ids = Generator.forTest(REAL_CONFIG, "2026-12-25")) {
            return List.of(ids.nextText("orders"), ids.nextText("users"), ids.nextText("messages"));
        }
    }

    @Test
    void aTestGetsTheRealSectionsAndTheSameIdsInEveryRun() {
        assertEquals("ORD-20261225-001", oneRun().get(0));
        assertEquals(oneRun(), oneRun());
        try (var ids = Generator.forTest(REAL_CONFIG)) {
            assertEquals(1, ids.next("plain"));
        }
        assertFails(Status.CONFIG, "2026-12-25", () -> Generator.forTest(REAL_CONFIG, "tomorrow"));
    }

    @Test
    void theApplicationMayGiveTheVariables() {
        var values = Map.of("shop.prefix", "${emoji}-", "emoji", "😀");
        try (var ids = Generator.open(config("start=${first:7} format=${shop.prefix}{n}"), values::get)) {
            assertEquals("😀-7", ids.nextText());
        }
        assertFails(Status.CONFIG, "shop.gone", () -> Generator.open(config("start=${shop.gone}"), values::get));
        assertFails(Status.CONFIG, "NUL", () -> Generator.open(config("start=${a}"), name -> "1\0"));
    }

    @Test
    void whatALookupThrowsReachesTheCallerEvenIfThereIsADefault() {
        var thrown = new IllegalStateException("the vault is down");
        assertSame(thrown, assertThrows(IllegalStateException.class, () ->
                Generator.open(config("start=${a:1} step=${b:5}"), name -> {
                    throw thrown;
                })));
    }

    @Test
    void aSuspendedGeneratorAndItsCursorsHoldNoIds() {
        var ids = open("");
        var cursor = ids.sequence().cursor();
        draw(cursor, 100);
        ids.suspend();
        long last = draw(cursor, 5)[4];
        assertEquals(last + 1, open("").next(), "another copy goes on from the very next ID");
        ids.resume();
        ids.next();
        assertTrue(ids.statistics().sequences().get(0).buffered() > 0);
    }

    @Test
    void aUuidIsDrawnOnlyFromASequenceThatHasThem() {
        var ids = open("[events] kind=time format={uuid7} [small] max_id=99 [days] reset=day format=D{date:%F}-{n}");
        var first = ids.nextUuid("events");
        assertEquals(List.of(7, 2), List.of(first.version(), first.variant()));
        assertTrue(first.compareTo(ids.sequence("events").nextUuid()) < 0);
        assertFails(Status.INVALID, "format={uuid7}", () -> ids.nextUuid("small"));
        assertEquals(1, ids.next("small"));
        assertEquals(OptionalLong.of(99), ids.sequence("small").maxId());
        assertEquals(OptionalLong.empty(), ids.sequence("days").maxId());
    }

    @Test
    void aRangeThatRunsLowIsLoggedAndABlockedLoggerHoldsUpNoDraw() throws Exception {
        var line = new CompletableFuture<LogRecord>();
        var gate = new CompletableFuture<Void>();
        var handler = new Handler() {
            @Override
            public void publish(LogRecord record) {
                if (record.getMessage().contains("it's {0}")) {
                    line.complete(record);
                    gate.join();
                }
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        };
        Logger logger = Logger.getLogger("io.idgen");
        logger.addHandler(handler);
        try {
            var ids = open("max_id=1000 step=10");
            ids.sequence("it's {0}").reserve(800);
            assertEquals(Level.WARNING, line.get().getLevel());
            assertEquals(1, ids.nextAsync("other").get());
        } finally {
            gate.complete(null);
            logger.removeHandler(handler);
        }
    }
}
