package io.idgen;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AsyncTest extends Fixture {
    private static Status failureOf(CompletableFuture<?> future) {
        var thrown = assertThrows(ExecutionException.class, future::get);
        return assertInstanceOf(IdgenException.class, thrown.getCause()).status();
    }

    /** Holds up every lease until the returned future is completed. */
    private static CompletableFuture<Void> stall(Generator ids) {
        var gate = new CompletableFuture<Void>();
        ids.setListener(event -> gate.join());
        return gate;
    }

    @Test
    void aFutureIsCompleteAlreadyIfAnIdIsBuffered() throws Exception {
        var ids = open("[orders] format=O-{n:6}");
        assertEquals(1, ids.nextAsync("orders").get());
        assertEquals(2, ids.sequence("orders").nextAsync().getNow(0L));
        assertEquals("O-000003", ids.sequence("orders").nextTextAsync().getNow(""));
        assertEquals("O-000004", ids.nextTextAsync("orders").getNow(""));
    }

    @Test
    void futuresAreServedInTheOrderAsked() throws Exception {
        var orders = open("order=strict").sequence();
        long expected = 1;
        for (var future : Stream.generate(orders::nextAsync).limit(500).toList()) {
            assertEquals(expected++, future.get());
        }
    }

    @Test
    void everyFailureComesThroughTheFuture() throws Exception {
        var ids = open("max_id=1");
        assertEquals(Status.INVALID, failureOf(ids.nextAsync("")));
        assertEquals(Status.INVALID, failureOf(ids.nextTextAsync("a\0")));
        assertEquals(1, ids.nextAsync("orders").get());
        assertEquals(Status.EXHAUSTED, failureOf(ids.nextAsync("orders")));
        ids.close();
        assertEquals(Status.CLOSED, failureOf(ids.nextAsync("orders")));
    }

    @Test
    void aMistypedNameKeepsNoPlace() throws Exception {
        open("").next("orders");
        var ids = open("create=false max_sequences=1");
        assertEquals(Status.UNKNOWN_SEQUENCE, failureOf(ids.nextAsync("odrers")));
        assertTrue(ids.nextAsync("orders").get() > 1);
    }

    @Test
    void closeFailsTheFuturesThatWait() throws Exception {
        var ids = open("timeout=5m");
        var gate = stall(ids);
        var future = ids.nextAsync("orders");
        var closing = threads.submit(ids::close);
        assertEquals(Status.CLOSED, failureOf(future));
        gate.complete(null);
        closing.get();
    }

    @Test
    void aFutureKeepsItsDroppedGeneratorWorking() throws Exception {
        var ids = Generator.open(config("timeout=5m"));
        var gate = stall(ids);
        var future = ids.nextAsync("orders");
        ids = null;
        System.gc();
        gate.complete(null);
        assertEquals(1, future.get());
    }

    @Test
    void aDependentMayWaitForAnotherDraw() throws Exception {
        var ids = open("order=strict");
        var gate = stall(ids);
        var second = ids.nextAsync("orders").thenApply(first -> ids.nextAsync("orders").join());
        gate.complete(null);
        assertEquals(2, second.get());
    }
}
