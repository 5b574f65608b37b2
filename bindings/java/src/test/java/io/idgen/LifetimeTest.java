package io.idgen;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class LifetimeTest extends Fixture {
    @Test
    void everyCallAfterCloseIsAnError() {
        var ids = open("");
        var orders = ids.sequence("orders");
        var cursor = orders.cursor();
        draw(cursor, 100);
        ids.close();
        ids.close();
        List<Executable> calls = List.of(
                ids::next, () -> ids.next("orders"), ids::sequence, () -> ids.sequence("orders"), ids::discard,
                ids::stats, ids::metrics, () -> ids.setListener(event -> {}), orders::next, orders::tryNext,
                () -> orders.reserve(1), () -> orders.advance(1), orders::cursor, cursor::next);
        calls.forEach(call -> assertFails(Status.CLOSED, "closed", call));
    }

    @Test
    void closeWhileOthersDrawGivesThemClosed() throws Exception {
        for (int round = 0; round < 20; round++) {
            var ids = Generator.open(config("step=10"));
            var drawing = new CountDownLatch(3);
            List<LongSupplier> sources = List.of(ids::next, ids.sequence(), ids.sequence().cursor());
            var drawers = sources.stream()
                    .map(source -> threads.submit(() -> drawUntilClosed(source, drawing)))
                    .toList();
            drawing.await();
            for (var closer : inThreads(2, () -> close(ids))) {
                closer.get();
            }
            for (var drawer : drawers) {
                drawer.get();
            }
            // Has earlier rounds' generators freed while the next round draws.
            System.gc();
        }
    }

    private static Void close(Generator ids) {
        ids.close();
        return null;
    }

    private static void drawUntilClosed(LongSupplier source, CountDownLatch drawing) {
        long first = source.getAsLong();
        drawing.countDown();
        assertFails(Status.CLOSED, "closed", () -> {
            while (true) {
                assertTrue(source.getAsLong() > first);
            }
        });
    }

    @Test
    void aCursorKeepsItsDroppedGeneratorWorking() {
        var ids = Generator.open(config("step=10"));
        var dropped = new WeakReference<>(ids);
        var cursor = ids.sequence().cursor();
        ids = null;
        System.gc();
        assertEquals(1000, draw(cursor, 1000)[999]);
        dropped.get().close();
        assertFails(Status.CLOSED, "closed", cursor::next);
    }

    @Test
    void aDroppedGeneratorStopsItsThreadsEvenIfItsListenerHoldsIt() throws Exception {
        Thread worker = useAndDrop();
        await(() -> {
            System.gc();
            return !worker.isAlive();
        });
    }

    private Thread useAndDrop() throws Exception {
        var ids = Generator.open(config(""));
        var worker = new CompletableFuture<Thread>();
        ids.setListener(event -> {
            ids.stats();
            worker.complete(Thread.currentThread());
        });
        ids.next();
        return worker.get();
    }
}
