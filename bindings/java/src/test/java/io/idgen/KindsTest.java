package io.idgen;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class KindsTest extends Fixture {
    private static final List<String> WITH_NUMBERS =
            List.of("plain", "strict", "share", "time", "scrambled", "daily", "label");

    private Generator ids;

    @BeforeEach
    void openKinds() throws IOException {
        ids = open("\n" + Files.readString(Path.of("../../tests/bindings/kinds.conf")));
    }

    @Test
    void everyWayOfDrawingGivesNewIdsOfEveryKind() {
        for (String name : WITH_NUMBERS) {
            var sequence = ids.sequence(name);
            var filled = new long[20];
            sequence.fill(filled);
            sequence.fill(new long[0]);
            long[] byName = draw(() -> ids.next(name), 20);
            var ways = Stream.of(filled, byName, draw(sequence, 20), draw(sequence.cursor(), 20));
            assertEquals(80, ways.flatMapToLong(LongStream::of).filter(id -> id >= 1).distinct().count(), name);
        }
    }

    @Test
    void cursorsInManyThreadsGetIncreasingIdsOfTheOrderedKinds() throws Exception {
        for (String name : List.of("strict", "share", "time", "daily")) {
            assertIncreasingAndDisjoint(inThreads(8, () -> draw(ids.sequence(name).cursor(), 30)));
        }
    }

    @Test
    void aCursorHoldsNoBlockOfAStrictSequence() {
        var strict = ids.sequence("strict");
        var cursor = strict.cursor();
        for (long id = 1; id < 20; id += 2) {
            assertEquals(id, cursor.next());
            assertEquals(OptionalLong.empty(), strict.tryNext());
            assertEquals(id + 1, strict.next());
        }
    }

    @Test
    void textIsRealUtf8ByNameAndByHandle() {
        assertEquals("订单🙂-000001", ids.nextText("label"));
        assertEquals("订单🙂-000002", ids.nextText("label"));
        assertEquals("订单🙂-000003", ids.sequence("label").nextText());
        assertEquals("x".repeat(117) + "🙂000001", ids.nextText("long"));
        assertEquals("1", ids.nextText());
        assertTrue(ids.nextText("invoice").matches("发票/\\d{4}/00001"));
        assertEquals(7, UUID.fromString(ids.nextText("uuid")).version());
        WITH_NUMBERS.forEach(name -> assertNotEquals(ids.nextText(name), ids.nextText(name)));
    }

    @Test
    void textFromAnUnknownNameTakesNoRoom() {
        var narrow = open("create=false max_sequences=1");
        assertFails(Status.UNKNOWN_SEQUENCE, "typo", () -> narrow.nextText("typo"));
        narrow.sequence("orders").advance(5);
        assertEquals("6", narrow.nextText("orders"));
    }

    /** At a fixed time, twin generators give the same IDs. A future's text is the library's own. */
    @Test
    void aUuidMadeInJavaIsTheLibrarysWhateverTheLayout() {
        for (int leasedBits = 0; leasedBits <= 34; leasedBits++) {
            String bits = "bits=29," + leasedBits / 2 + "," + (leasedBits + 1) / 2;
            String config = "memory:?now=2027-04-05 kind=time format={uuid7} tick=500ms " + bits;
            try (var one = Generator.open(config); var twin = Generator.open(config)) {
                for (int draw = 0; draw < (leasedBits < 8 ? 1 : 4); draw++) {
                    assertEquals(twin.sequence().nextTextAsync().join(), one.sequence().nextText(), bits);
                    assertEquals(twin.sequence().nextTextAsync().join(), one.sequence().nextUuid().toString(), bits);
                }
            }
        }
    }

    @Test
    void threadsThatShareACounterWithAnIncrementGetEachOfItsIdsOnce() throws Exception {
        var share = open("start=100 increment=10 offset=3 step=7 max_step=500").sequence();
        assertArrayEquals(LongStream.range(0, 3000).map(place -> 103 + 10 * place).toArray(), draw(share, 3000));
        var drawn = inThreads(4, () -> draw(share, 5000));
        assertIncreasingAndDisjoint(drawn);
        for (var ids : drawn) {
            assertTrue(LongStream.of(ids.get()).allMatch(id -> id % 10 == 3));
        }
        share.advance(1_000_000);
        assertEquals(1_000_003, share.next());

        var last = open("increment=" + (1L << 62) + " offset=" + ((1L << 62) - 1)).sequence("last");
        assertArrayEquals(new long[] {(1L << 62) - 1, Long.MAX_VALUE}, draw(last, 2));
        assertFails(Status.EXHAUSTED, "has been leased", last::next);
    }

    @Test
    void threadsThatDrawTextsAtOnceEachGetTheirOwn() throws Exception {
        var labels = ids.sequence("label");
        assertIncreasingAndDisjoint(inThreads(4, () -> draw(() -> Long.parseLong(labels.nextText().substring(5)), 5000)));
    }

    @Test
    void aTextIsReadBack() {
        var receipt = ids.sequence("receipts").decode(" 2612260007 ");
        assertEquals(OptionalLong.of(7), receipt.n());
        assertEquals(Optional.of("2026-12-26"), receipt.period());
        assertEquals(Optional.of(LocalDate.of(2026, 12, 26)), receipt.date());
        assertEquals(OptionalLong.of(1), ids.sequence("label").decode(ids.nextText("label")).id());
        assertEquals("time", ids.sequence("uuid").decode(ids.nextUuid("uuid").toString()).kind());
        assertFails(Status.INVALID, "too short", () -> ids.sequence("label").decode("1"));
        assertFails(Status.INVALID, "NUL", () -> ids.sequence("plain").decode("1\0"));
    }

    @Test
    void aDrawTakesAShardOrADate() {
        var plain = ids.sequence("plain");
        assertEquals(1, plain.next());
        assertEquals(5, plain.nextInShard(5, 16));
        assertEquals("21", plain.nextTextInShard(5, 16));
        assertEquals(22, plain.next());
        assertFails(Status.INVALID, "not -1", () -> plain.nextInShard(-1, 16));

        var receipts = ids.sequence("receipts");
        var day = LocalDate.now().minusDays(3);
        assertEquals(Optional.of(day), receipts.decode(receipts.nextOn(day)).date());
        assertEquals(OptionalLong.of(2), receipts.decode(receipts.nextTextOn(day)).n());
        assertFails(Status.INVALID, "backdate", () -> receipts.nextOn(day.minusYears(1)));
        assertFails(Status.INVALID, "is not a date", () -> receipts.nextOn(LocalDate.MAX));
    }

    @Test
    void decodeGivesTheTypedPartsOfEachKind() {
        var time = ids.sequence("time").decode(1000L << 22 | 5 << 12 | 9);
        assertEquals(Optional.of(Instant.parse("2020-01-01T00:00:01Z")), time.time());
        assertEquals(OptionalLong.of(5), time.slot());
        assertEquals(OptionalLong.of(9), time.count());
        assertEquals(OptionalLong.empty(), time.n());

        var scrambled = ids.sequence("scrambled").decode(ids.next("scrambled"));
        assertEquals(OptionalLong.of(10_000_000), scrambled.n());
        assertEquals(Optional.empty(), scrambled.time());
        assertEquals("scrambled", scrambled.kind());
        assertEquals(ids.sequence("plain").decode(7), ids.sequence("strict").decode(7));
        assertEquals(OptionalLong.of(Long.MAX_VALUE), ids.sequence("plain").decode(Long.MAX_VALUE).n());
        assertFails(Status.INVALID, "outside its range", () -> ids.sequence("scrambled").decode(5));
    }

    @Test
    void aFailedFillLeavesTheArrayAsItWas() {
        // The layout has two IDs a tick. The first fill borrows the second that the next would need.
        var slow = open("timeout=1s [slow] kind=time bits=41,10,1").sequence("slow");
        slow.fill(new long[2000]);
        var array = new long[4000];
        assertFails(Status.UNAVAILABLE, "slow", () -> slow.fill(array));
        assertFails(Status.INVALID, "at most 4000", () -> slow.fill(new long[4001]));
        assertArrayEquals(new long[array.length], array);
    }

    @Test
    void aCallThatCannotWorkSaysWhy() {
        var time = ids.sequence("time");
        assertFails(Status.INVALID, "fill", () -> time.reserve(2));
        assertFails(Status.INVALID, "text", () -> ids.next("invoice"));
        assertFails(Status.INVALID, "NUL", () -> ids.nextText("a\0"));
        assertThrows(NullPointerException.class, () -> time.fill(null));
        assertThrows(NullPointerException.class, () -> ids.nextText(null));
        ids.close();
        assertFails(Status.CLOSED, "closed", time::nextText);
        assertFails(Status.CLOSED, "closed", () -> time.fill(new long[1]));
    }
}
