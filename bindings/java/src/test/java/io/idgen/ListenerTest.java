package io.idgen;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ListenerTest extends Fixture {
    private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();

    private Event nextEvent(Event.Type type) throws InterruptedException {
        Event event = events.take();
        return event.type() == type ? event : nextEvent(type);
    }

    @Test
    void hearsEachKindOfEventBeforeAndAfter() throws Exception {
        var ids = open("step=10");
        ids.setListener(events::add);
        ids.next("订单😀");
        Event before = nextEvent(Event.Type.REFILL);
        Event after = nextEvent(Event.Type.REFILL);
        assertEquals(List.of(Event.Phase.BEFORE, Event.Phase.AFTER), List.of(before.phase(), after.phase()));
        assertEquals(before.number(), after.number());
        assertEquals(Duration.ZERO, before.duration());
        assertTrue(before.queued().toNanos() > 0 && after.duration().toNanos() > 0, after.toString());
        assertEquals(List.of("订单😀", Status.OK, ""), List.of(after.name(), after.status(), after.message()));
        assertEquals("", nextEvent(Event.Type.CHECK).name());
        draw(ids.sequence("订单😀"), 9);
        assertTrue(nextEvent(Event.Type.PREFETCH).number() > after.number());
    }

    @Test
    void hearsWhyARefillFailed() throws Exception {
        var ids = open("create=false");
        ids.setListener(events::add);
        assertFails(Status.UNKNOWN_SEQUENCE, "orders", () -> ids.next("orders"));
        nextEvent(Event.Type.REFILL);
        Event after = nextEvent(Event.Type.REFILL);
        assertEquals(Status.UNKNOWN_SEQUENCE, after.status());
        assertTrue(after.message().contains("create"), after.toString());
    }

    @Test
    void whatItThrowsIsLoggedAndCostsNoId() throws Exception {
        var logged = new CompletableFuture<Throwable>();
        var logger = Logger.getLogger("io.idgen");
        logger.setFilter(record -> {
            logged.complete(record.getThrown());
            return false;
        });
        var thrown = new AssertionError("from the listener");
        try (var ids = open("step=10")) {
            ids.setListener(event -> {
                throw thrown;
            });
            assertEquals(100, draw(ids.sequence(), 100)[99]);
            assertSame(thrown, logged.get());
        } finally {
            logger.setFilter(null);
        }
    }

    @Test
    void callsFromInsideThatWouldWaitAreRefused() throws Exception {
        var ids = open("");
        var outcome = new CompletableFuture<Void>();
        ids.setListener(event -> {
            try {
                if (!outcome.isDone()) {
                    assertFails(Status.WOULD_BLOCK, "may not wait", () -> ids.sequence("other").reserve(1_000_000));
                    assertFails(Status.WOULD_BLOCK, "listener", () -> ids.setListener(null));
                }
                events.add(event);
                outcome.complete(null);
            } catch (AssertionError failure) {
                outcome.completeExceptionally(failure);
            }
        });
        ids.next();
        outcome.get();
        // The refused call has left the listener in place.
        await(() -> events.stream().anyMatch(event -> event.phase() == Event.Phase.AFTER));
    }

    @Test
    void removingItKeepsTheLibrarysThreadsOutOfTheJvmAndWorksAfterClose() {
        var before = Thread.getAllStackTraces().keySet();
        var ids = open("");
        ids.setListener(null);
        assertEquals(1, ids.next());
        var joined = Thread.getAllStackTraces().keySet().stream().filter(thread -> !before.contains(thread));
        assertEquals(0, joined.filter(thread -> thread.getName().equals("idgen-listener")).count());
        ids.close();
        ids.setListener(null);
    }

    @Test
    void mayCloseItsGenerator() {
        var ids = open("");
        ids.setListener(event -> ids.close());
        assertFails(Status.CLOSED, "closed", ids::next);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void replacingOrClosingWaitsForTheOldListener(boolean close) throws Exception {
        var ids = open("");
        var mayReturn = new CompletableFuture<Void>();
        ids.setListener(event -> {
            events.add(event);
            mayReturn.join();
        });
        try {
            ids.sequence().tryNext();
            events.take();
            var ended = threads.submit(close ? ids::close : () -> ids.setListener(null));
            assertThrows(TimeoutException.class, () -> ended.get(600, MILLISECONDS));
            mayReturn.complete(null);
            ended.get();
        } finally {
            mayReturn.complete(null);
        }
        events.clear();
        if (!close) {
            ids.sequence().reserve(100_000);
        }
        assertEquals(List.of(), List.copyOf(events));
    }

    @ParameterizedTest
    @ValueSource(strings = {"replaced", "removed", "closed", "refused"})
    void aListenerThatHasEndedCanBeCollected(String how) throws Exception {
        var ids = open("");
        Consumer<Event> listener = events::add;
        var ended = new WeakReference<>(listener);
        if (how.equals("refused")) {
            ids.close();
            assertFails(Status.CLOSED, "closed", () -> ids.setListener(ended.get()));
        } else {
            ids.setListener(listener);
            ids.next();
        }
        listener = null;
        switch (how) {
            case "replaced" -> ids.setListener(event -> {});
            case "removed" -> ids.setListener(null);
            case "closed" -> ids.close();
            default -> {}
        }
        await(() -> {
            System.gc();
            return ended.get() == null;
        });
    }

    @Test
    void theLastOfSeveralThreadsListenersOutlivesACollection() throws Exception {
        var ids = open("");
        for (var setter : inThreads(4, () -> {
            for (int round = 0; round < 2000; round++) {
                ids.setListener(events::add);
            }
            return null;
        })) {
            setter.get();
        }
        System.gc();
        ids.next("orders");
        assertEquals("orders", nextEvent(Event.Type.REFILL).name());
    }

    @Test
    void runsOnADaemonThreadThatLeavesTheJvmAtClose() throws Exception {
        var ids = open("");
        var caller = new CompletableFuture<Thread>();
        ids.setListener(event -> caller.complete(Thread.currentThread()));
        ids.next();
        assertTrue(caller.get().isDaemon() && caller.get().isAlive());
        ids.close();
        await(() -> !caller.get().isAlive());
    }
}
