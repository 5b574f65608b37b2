package bench;

import java.util.List;

enum Contender {
    SEQUENCE("Sequence.next", "sequence"),
    CURSOR("Cursor.next", "cursor"),
    COSID("CosId SegmentChainId", "cosId"),
    BY_NAME("Generator.next(name)", "byName"),
    COSID_BY_NAME("CosId by name", "cosIdByName"),
    /** A JNI call that does one atomic add and nothing else. */
    FLOOR("JNI floor", "floor"),
    TIME_BURSTS("kind=time, bursts", "timeBursts"),
    SNOWFLAKE_BURSTS("CosId SnowflakeId, bursts", "snowflakeBursts"),
    /** The layout holds this and the next to 4,096 IDs a millisecond, which is 244 ns an ID. */
    TIME_SUSTAINED("kind=time, sustained", "timeSustained"),
    SNOWFLAKE_SUSTAINED("CosId SnowflakeId, sustained", "snowflakeSustained"),
    /** Shows what the clock and the machine add to every latency. */
    EMPTY("empty call", null);

    static final List<Contender> IN_THROUGHPUT = List.of(
            SEQUENCE, COSID, CURSOR, FLOOR, BY_NAME, COSID_BY_NAME,
            TIME_BURSTS, SNOWFLAKE_BURSTS, TIME_SUSTAINED, SNOWFLAKE_SUSTAINED);
    static final List<Contender> IN_LATENCY = List.of(SEQUENCE, COSID, CURSOR, EMPTY);

    final String label;

    /** Its method in {@link Throughput}. */
    final String benchmark;

    Contender(String label, String benchmark) {
        this.label = label;
        this.benchmark = benchmark;
    }

    /** The contender of CosId's that does the same job. */
    Contender peer() {
        return switch (this) {
            case TIME_BURSTS, SNOWFLAKE_BURSTS -> SNOWFLAKE_BURSTS;
            case TIME_SUSTAINED, SNOWFLAKE_SUSTAINED -> SNOWFLAKE_SUSTAINED;
            case BY_NAME, COSID_BY_NAME -> COSID_BY_NAME;
            default -> COSID;
        };
    }
}
