package bench;

import java.util.List;

enum Contender {
    SEQUENCE("Sequence.next", "sequence"),
    CURSOR("Cursor.next", "cursor"),
    COSID("CosId SegmentChainId", "cosId"),
    /** A JNI call that does one atomic add and nothing else. */
    FLOOR("JNI floor", "floor"),
    /** Shows what the clock and the machine add to every latency. */
    EMPTY("empty call", null);

    static final List<Contender> IN_THROUGHPUT = List.of(SEQUENCE, COSID, CURSOR, FLOOR);
    static final List<Contender> IN_LATENCY = List.of(SEQUENCE, COSID, CURSOR, EMPTY);

    final String label;

    /** Its method in {@link Throughput}. */
    final String benchmark;

    Contender(String label, String benchmark) {
        this.label = label;
        this.benchmark = benchmark;
    }
}
