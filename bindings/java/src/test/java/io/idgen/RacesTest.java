package io.idgen;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.invoke.MethodHandles;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Draws that Java makes on the library's words, against all that the library does to those words meanwhile. */
class RacesTest extends Fixture {
    /** Segments that end all the time. */
    private static final String COUNTER = "step=500 max_step=500";
    /** Ticks that fill up all the time. */
    private static final String TIME = "kind=time bits=41,14,8";

    private static final int SCALE = Integer.getInteger("idgen.stress", 1);

    /** Each way to draw, by turns. A way that takes several IDs gives the last. */
    private static LongSupplier everyWay(Generator ids, AtomicLong taken) {
        var sequence = ids.sequence("orders");
        var turn = new AtomicLong();
        return () -> {
            long count = 1;
            long last = switch ((int) (turn.getAndIncrement() % 16)) {
                case 0 -> ids.next("orders");
                case 1 -> sequence.tryNext().orElseGet(sequence);
                case 2 -> Long.parseLong(sequence.nextText());
                case 3 -> {
                    Range range = sequence.reserveUpTo(3);
                    count = range.count();
                    yield range.last();
                }
                case 4 -> {
                    var pair = new long[2];
                    sequence.fill(pair);
                    count = 2;
                    yield pair[1];
                }
                default -> sequence.next();
            };
            taken.addAndGet(count);
            return last;
        };
    }

    private static long issued(Generator ids) {
        return Long.parseLong(Pattern.compile("\"issued\":(\\d+)").matcher(ids.stats()).results().findAny().get().group(1));
    }

    @ParameterizedTest
    @ValueSource(strings = {COUNTER, TIME})
    void aCallBegunAfterAnotherReturnedGetsALargerIdAndEachIsCounted(String settings) throws Exception {
        var ids = open(settings);
        var highest = new AtomicLong();
        var taken = new AtomicLong();
        assertIncreasingAndDisjoint(inThreads(4, () -> {
            var source = everyWay(ids, taken);
            return draw(() -> {
                long before = highest.get();
                long id = source.getAsLong();
                assertTrue(id > before);
                highest.accumulateAndGet(id, Math::max);
                return id;
            }, 25_000 * SCALE);
        }));
        assertEquals(taken.get(), issued(ids));
    }

    @Test
    void aLoneThreadSeesNoGapWhileStatisticsAndRefillsRun() throws Exception {
        var ids = open(COUNTER);
        var done = new AtomicBoolean();
        var reader = threads.submit(() -> {
            while (!done.get()) {
                ids.stats();
            }
        });
        var sequence = ids.sequence();
        int count = 100_000 * SCALE;
        long[] drawn = draw(() -> sequence.tryNext().orElseGet(sequence), count);
        done.set(true);
        reader.get();
        assertArrayEquals(LongStream.rangeClosed(1, count).toArray(), drawn);
        assertEquals(count, issued(ids));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void noIdFromBeforeADiscardOrAnAdvanceComesAfterIt(boolean advances) throws Exception {
        var ids = open("step=1000000 max_step=1000000");
        var sequence = ids.sequence();
        var other = open("step=1 max_step=1 runway=0s").sequence();
        var floor = new AtomicLong();
        var drawers = inThreads(3, () -> {
            var kept = LongStream.builder();
            for (long known = 0, count = 0; known >= 0; known = floor.get()) {
                long id = sequence.next();
                assertTrue(id > known);
                // Keeps the IDs just above each floor, where a duplicate would be.
                if (id - known < 5000 || ++count % 1000 == 0) {
                    kept.add(id);
                }
            }
            return kept.build().toArray();
        });
        for (long round = 1; round <= 30 * SCALE; round++) {
            // Either way, the new floor is above every ID that was buffered.
            long next = advances ? round << 40 : other.reserve(10);
            if (advances) {
                sequence.advance(next);
            } else {
                ids.discard();
            }
            floor.set(next);
            assertTrue(sequence.next() > next);
        }
        floor.set(-1);
        assertIncreasingAndDisjoint(drawers);
    }

    @ParameterizedTest
    @ValueSource(strings = {"step=1000000", TIME})
    void noDrawThatBeginsAfterCloseGetsAnId(String settings) throws Exception {
        for (int round = 0; round < 10 * SCALE; round++) {
            var ids = open(settings);
            var sequence = ids.sequence();
            var isClosed = new AtomicBoolean();
            sequence.next();
            List<Future<Object>> drawers = inThreads(3, () -> {
                assertFails(Status.CLOSED, "closed", () -> {
                    for (boolean wasClosed = false; !wasClosed; sequence.next()) {
                        wasClosed = isClosed.get();
                    }
                });
                return null;
            });
            await(() -> issued(ids) > 1000);
            ids.close();
            isClosed.set(true);
            for (var drawer : drawers) {
                drawer.get();
            }
        }
    }

    /**
     * A real segment seldom opens in the instant after an add, so here a thread plays the library on words of its
     * own. It raises the bounds only over adds that have been made, so a draw that keeps one loaded a bound too late.
     */
    @Test
    void aDrawGoesByTheBoundsFromBeforeItsAdd() throws Exception {
        final int end = 0, limit = 8, next = 136;
        long aboveRealIds = 1L << 60;
        var word = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
        var words = ByteBuffer.allocateDirect(256).alignedSlice(8);
        word.setVolatile(words, next, aboveRealIds);
        var sequence = open("step=1000000").sequence();
        sequence.next();
        var library = threads.submit(() -> {
            for (int turn = 0; turn < 5000 * SCALE; turn++) {
                for (int spin = 0; spin < 100; spin++) {
                    long added = (long) word.getVolatile(words, next) - 1;
                    word.setVolatile(words, end, added);
                    word.setVolatile(words, limit, added);
                }
                // Where the threads share a core, waking up stops the other in the middle of a draw.
                LockSupport.parkNanos(10_000);
            }
        });
        while (!library.isDone()) {
            assertTrue(View.count(words, 0, 1, sequence, true) < aboveRealIds);
        }
        library.get();
        Reference.reachabilityFence(sequence);
    }

    @Test
    void aFullTickDoesNotRunOverIntoAnotherSlot() {
        var sequence = open("kind=time bits=41,18,4").sequence();
        long[] drawn = draw(sequence, 2000);
        long ticks = LongStream.of(drawn).map(id -> id >> 22).distinct().count();
        assertEquals(ticks, LongStream.of(drawn).map(id -> id >> 4).distinct().count());
    }

    @Test
    void aTickWithRoomLeftEndsByTheClockAndByClose() throws Exception {
        var sequence = open("kind=time").sequence();
        sequence.next();
        Thread.sleep(5);
        long now = System.currentTimeMillis();
        assertTrue(sequence.decode(sequence.next()).time().orElseThrow().toEpochMilli() >= now);

        var slow = open("kind=time tick=1s");
        var inOneTick = slow.sequence("slow");
        inOneTick.next();
        slow.close();
        assertFails(Status.CLOSED, "closed", inOneTick::next);
    }

    @Test
    void threadsThatRunPastTheLastIdOfAllGetEachIdOnce() throws Exception {
        var sequence = open("").sequence();
        sequence.advance(Long.MAX_VALUE - 2000);
        var drawers = inThreads(4, () -> {
            var drawn = LongStream.builder();
            for (int time = 0; time < 10; time++) {
                assertFails(Status.EXHAUSTED, "max_id", () -> LongStream.generate(sequence).forEach(drawn));
            }
            return drawn.build().toArray();
        });
        var all = new ArrayList<Long>();
        for (var drawer : drawers) {
            LongStream.of(drawer.get()).forEach(all::add);
        }
        all.sort(null);
        assertEquals(LongStream.rangeClosed(Long.MAX_VALUE - 1999, Long.MAX_VALUE).boxed().toList(), all);
    }
}
