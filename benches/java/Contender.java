package bench;

enum Contender {
    SEQUENCE("Sequence.next", "sequence"),
    CURSOR("Cursor.next", "cursor"),
    COSID("CosId SegmentChainId", "cosId"),
    /** Shows what the clock and the machine add to every latency. */
    EMPTY("empty call", null);

    final String label;

    /** Its method in {@link Throughput}. */
    final String benchmark;

    Contender(String label, String benchmark) {
        this.label = label;
        this.benchmark = benchmark;
    }
}
