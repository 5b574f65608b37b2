package io.idgen;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CursorTest extends Fixture {
    @Test
    void aCursorAloneSeesNoGap() {
        var cursor = open("step=10").sequence().cursor();
        assertArrayEquals(LongStream.rangeClosed(1, 200_000).toArray(), draw(cursor, 200_000));
    }

    @Test
    void blocksStartAtOneIdAndGrowWithUse() {
        var sequence = open("step=100000").sequence();
        assertEquals(1, sequence.cursor().next());
        assertEquals(2, sequence.next());
        long last = draw(sequence.cursor(), 5000)[4999];
        long held = sequence.next() - 1 - last;
        assertTrue(held > 100 && held < 1024, held + " IDs were held");
    }

    @ParameterizedTest
    @ValueSource(longs = {50_000, Long.MAX_VALUE})
    void aCursorReachesTheVeryLastId(long maxId) {
        var sequence = open("max_id=" + maxId).sequence();
        sequence.advance(maxId - 3000);
        var cursor = sequence.cursor();
        assertArrayEquals(LongStream.rangeClosed(maxId - 2999, maxId).toArray(), draw(cursor, 3000));
        assertFails(Status.EXHAUSTED, "max_id", cursor::next);
        assertFails(Status.EXHAUSTED, "max_id", cursor::next);
    }

    @Test
    void discardVoidsTheBlock() {
        var ids = open("step=1000");
        var cursor = ids.sequence().cursor();
        draw(cursor, 100);
        ids.discard();
        assertEquals(1001, cursor.next());
    }

    @Test
    void advanceVoidsTheBlockThroughAnyHandle() {
        var ids = open("");
        var cursor = ids.sequence("orders").cursor();
        draw(cursor, 100);
        ids.sequence("orders").advance(1_000_000);
        assertEquals(1_000_001, cursor.next());
    }

    @Test
    void aBlockThatIsTakenDuringAnAdvanceIsVoidToo() throws Exception {
        var sequence = open("").sequence();
        var floor = new AtomicLong();
        var drawers = inThreads(4, () -> {
            var cursor = sequence.cursor();
            for (long known = 0; known >= 0; known = floor.get()) {
                assertTrue(cursor.next() > known);
            }
            return null;
        });
        for (long step = 1; step <= 30; step++) {
            sequence.advance(step << 40);
            floor.set(step << 40);
        }
        floor.set(-1);
        for (var drawer : drawers) {
            drawer.get();
        }
    }

    @Test
    void cursorsAndPlainDrawsNeverMeet() throws Exception {
        var sequence = open("step=10").sequence();
        var draws = new ArrayList<>(inThreads(4, () -> draw(sequence.cursor(), 200_000)));
        draws.addAll(inThreads(2, () -> draw(sequence, 50_000)));
        assertIncreasingAndDisjoint(draws);
    }

    @Test
    void aCursorThatThreadsShareRepeatsNothing() throws Exception {
        var cursor = open("").sequence().cursor();
        assertIncreasingAndDisjoint(inThreads(4, () -> draw(cursor, 500_000)));
    }

    @Test
    void idsGoOnIncreasingWhenACursorIsHandedOver() throws Exception {
        var cursor = open("").sequence().cursor();
        long here = draw(cursor, 100)[99];
        long there = threads.submit(cursor::next).get();
        assertTrue(here < there && there < cursor.next());
    }
}
