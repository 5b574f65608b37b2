package io.idgen;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class GeneratorTest extends Fixture {
    @Test
    void oneThreadSeesNoGapAcrossLeases() {
        assertArrayEquals(LongStream.rangeClosed(1, 5000).toArray(), draw(open("step=10").sequence("orders"), 5000));
    }

    @Test
    void drawsByNameAndByHandleShareASequence() {
        var ids = open("");
        assertEquals(1, ids.next("orders"));
        assertEquals(2, ids.sequence("orders").next());
        assertEquals(3, ids.next("orders"));
        assertEquals(1, ids.next());
        assertEquals(2, ids.sequence().next());
        assertEquals(3, ids.next("DEFAULT_WHOLE_SEQUENCE_NAME"));
        assertEquals("orders", ids.sequence("orders").name());
    }

    @Test
    void threadsRacingThroughFirstUseGetUniqueIds() throws Exception {
        var ids = open("step=10");
        assertIncreasingAndDisjoint(inThreads(64, () -> draw(() -> ids.next("orders"), 2000)));
    }

    @Test
    void reserveSkipsTheWholeRange() {
        var orders = open("").sequence("orders");
        assertEquals(1, orders.reserve(5_000_000_000L));
        assertEquals(5_000_000_001L, orders.next());
        assertFails(Status.INVALID, "at least 1", () -> orders.reserve(0));
    }

    @Test
    void tryReserveIsEmptyUntilTheBuffersHaveTheIds() throws Exception {
        var orders = open("step=100").sequence("orders");
        assertEquals(OptionalLong.empty(), orders.tryReserve(10));
        await(() -> orders.tryReserve(10).isPresent());
        assertEquals(OptionalLong.empty(), orders.tryReserve(1000));
        assertEquals(OptionalLong.of(11), orders.tryReserve(5));
        assertFails(Status.INVALID, "at least 1", () -> orders.tryReserve(0));
    }

    @Test
    void reserveUpToTakesWhatTheLiveSegmentHas() {
        var orders = open("step=100").sequence("orders");
        assertEquals(1, orders.next());
        assertEquals(new Range(2, 10), orders.reserveUpTo(10));
        assertEquals(100, orders.reserveUpTo(Long.MAX_VALUE).last());
        assertFails(Status.INVALID, "at least 1", () -> orders.reserveUpTo(0));
        assertEquals(new Range(1, 1), open("[odd] increment=2").sequence("odd").reserveUpTo(10));
    }

    @Test
    void aSequenceThatIsOnlyLookedUpHasNoStatistics() {
        var ids = open("");
        ids.sequence("orders");
        assertTrue(ids.stats().contains("\"sequences\":[]"), ids.stats());
    }

    @Test
    void idsAreExactUpToTheVeryLast() {
        var orders = open("").sequence("orders");
        orders.advance((1L << 53) + 1);
        assertEquals((1L << 53) + 2, orders.next());
        orders.advance(Long.MAX_VALUE - 2);
        assertArrayEquals(new long[] {Long.MAX_VALUE - 1, Long.MAX_VALUE}, draw(orders, 2));
        assertFails(Status.EXHAUSTED, "orders", orders::next);
        assertFails(Status.INVALID, "-1", () -> orders.advance(-1));
    }

    @Test
    void tryNextIsEmptyUntilItsRefillArrives() throws Exception {
        var orders = open("").sequence("orders");
        assertEquals(OptionalLong.empty(), orders.tryNext());
        await(() -> orders.tryNext().isPresent());
        assertEquals(OptionalLong.of(2), orders.tryNext());
    }

    @Test
    void discardDropsBufferedIds() {
        var ids = open("step=100");
        assertEquals(1, ids.next());
        ids.discard();
        assertEquals(101, ids.next());
    }

    @Test
    void aNameIsMeasuredAndReportedInRealUtf8() {
        var ids = open("");
        // 128 bytes, but 192 in JNI's modified UTF-8.
        String longest = "😀".repeat(32);
        assertEquals(1, ids.next(longest));
        assertTrue(ids.stats().contains(longest));
        assertTrue(ids.metrics().contains(longest));
        assertFails(Status.INVALID, "128", () -> ids.next(longest + "a"));
    }

    @Test
    void textThatUtf8CannotCarryIsRefused() {
        var ids = open("");
        assertFails(Status.INVALID, "NUL character at index 1", () -> ids.next("a\0b"));
        for (String name : List.of("a\ud83d", "a\ude00b", "a\ude00\ud83d")) {
            assertFails(Status.INVALID, "lone surrogate at index 1", () -> ids.next(name));
            assertFails(Status.INVALID, "lone surrogate at index 1", () -> ids.sequence(name));
        }
        assertFails(Status.CONFIG, "NUL", () -> open("\0 step=5"));
        assertFails(Status.INVALID, "name", () -> ids.next(""));
    }

    @Test
    void nullIsNeverADefault() {
        var ids = open("");
        assertThrows(NullPointerException.class, () -> ids.next(null));
        assertThrows(NullPointerException.class, () -> ids.sequence(null));
        assertThrows(NullPointerException.class, () -> Generator.open(null));
    }

    @Test
    void failuresCarryTheLibrarysStatusAndMessage() {
        assertFails(Status.CONFIG, "step", () -> open("stpe=5"));
        var ids = open("max_sequences=1");
        ids.next("first");
        assertFails(Status.LIMIT, "第二😀", () -> ids.next("第二😀"));
    }

    @Test
    void mistypedNamesDoNotUseUpMaxSequences() {
        var ids = open("create=false max_sequences=1");
        assertFails(Status.UNKNOWN_SEQUENCE, "odrers", () -> ids.next("odrers"));
        ids.sequence("orders").advance(41);
        assertEquals(42, ids.next("orders"));
    }

    @Test
    void statusesMatchTheHeader() throws IOException {
        String header = Files.readString(Path.of("../../include/idgen.h"));
        var status = Pattern.compile("#define IDGEN_(?!EVENT_|PHASE_|MAX_|ASK_|LEVEL_)(\\w+) (\\d+)");
        var codes = status.matcher(header).results().toList();
        assertEquals(Status.values().length, codes.size());
        codes.forEach(code -> assertEquals(code.group(1), Status.of(Integer.parseInt(code.group(2))).name()));
    }

    @Test
    void theVersionIsThatOfTheJar() throws IOException {
        String pom = Files.readString(Path.of("../../bindings/java/pom.xml"));
        assertTrue(pom.contains("<artifactId>idgen</artifactId>\n  <version>" + Generator.version() + "</version>"));
    }
}
