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
    PLAIN_BURSTS("plain counter, bursts", "plainBursts"),
    SHARE_BURSTS("increment=2, bursts", "shareBursts"),
    UUID_TEXT("UUIDv7 as text", "uuidText"),
    JUG_TEXT("JUG UUIDv7 as text", "jugText"),
    UUID_OBJECT("UUIDv7 as an object", "uuidObject"),
    JUG_OBJECT("JUG UUIDv7 as an object", "jugObject"),
    SERIAL("dated serial", "serial"),
    COSID_SERIAL("CosId dated serial", "cosIdSerial"),
    /** Shows what the clock and the machine add to every latency. */
    EMPTY("empty call", null);

    static final List<Contender> IN_THROUGHPUT = List.of(
            SEQUENCE, COSID, CURSOR, FLOOR, BY_NAME, COSID_BY_NAME,
            TIME_BURSTS, SNOWFLAKE_BURSTS, TIME_SUSTAINED, SNOWFLAKE_SUSTAINED);
    /** These run in {@link Kinds}, on one thread. */
    static final List<Contender> IN_KINDS = List.of(
            PLAIN_BURSTS, SHARE_BURSTS, UUID_TEXT, JUG_TEXT, UUID_OBJECT, JUG_OBJECT, SERIAL, COSID_SERIAL);

    static final List<Contender> IN_LATENCY = List.of(SEQUENCE, COSID, CURSOR, EMPTY);

    final String label;

    /** Its method in {@link Throughput} or {@link Kinds}. */
    final String benchmark;

    Contender(String label, String benchmark) {
        this.label = label;
        this.benchmark = benchmark;
    }

    /** The contender that it is held against. */
    Contender peer() {
        return switch (this) {
            case TIME_BURSTS, SNOWFLAKE_BURSTS -> SNOWFLAKE_BURSTS;
            case TIME_SUSTAINED, SNOWFLAKE_SUSTAINED -> SNOWFLAKE_SUSTAINED;
            case BY_NAME, COSID_BY_NAME -> COSID_BY_NAME;
            case PLAIN_BURSTS, SHARE_BURSTS -> PLAIN_BURSTS;
            case UUID_TEXT, JUG_TEXT -> JUG_TEXT;
            case UUID_OBJECT, JUG_OBJECT -> JUG_OBJECT;
            case SERIAL, COSID_SERIAL -> COSID_SERIAL;
            default -> COSID;
        };
    }
}
