package bench;

import io.idgen.Cursor;
import io.idgen.Generator;
import io.idgen.Sequence;
import java.net.URI;
import java.sql.SQLException;
import java.util.UUID;
import me.ahoo.cosid.IdGenerator;
import me.ahoo.cosid.jdbc.JdbcIdSegmentDistributor;
import me.ahoo.cosid.jdbc.JdbcIdSegmentInitializer;
import me.ahoo.cosid.provider.DefaultIdGeneratorProvider;
import me.ahoo.cosid.provider.IdGeneratorProvider;
import me.ahoo.cosid.segment.SegmentChainId;
import me.ahoo.cosid.snowflake.MillisecondSnowflakeId;
import me.ahoo.cosid.snowflake.SnowflakeId;
import org.mariadb.jdbc.MariaDbPoolDataSource;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.Blackhole;

/** One ID per operation, each contender that leases on a new sequence in the MariaDB at $IDGEN_TEST_MARIADB. */
public class Throughput {
    static final String DATABASE = System.getenv("IDGEN_TEST_MARIADB");

    /**
     * The IDs that a thread draws in one millisecond. Two threads' bursts fit in its 4,096 counts, even though
     * idgen may start a millisecond at count 1,023 and CosId at 2,047.
     */
    static final int BURST = 1000;

    /** idgen with its default settings. */
    @State(Scope.Benchmark)
    public static class Idgen {
        final String name = UUID.randomUUID().toString();
        Generator generator;
        Sequence sequence;

        @Setup
        public void open() {
            generator = Generator.open(DATABASE);
            sequence = generator.sequence(name);
        }

        @TearDown
        public void close() {
            generator.close();
        }
    }

    @State(Scope.Thread)
    public static class OwnCursor {
        Cursor cursor;

        @Setup
        public void open(Idgen idgen) {
            cursor = idgen.sequence.cursor();
        }
    }

    /** CosId with pooled connections, and a step large enough that the database does not hold it back. */
    @State(Scope.Benchmark)
    public static class CosId {
        static final long STEP = 100_000;

        final String name = UUID.randomUUID().toString();
        final IdGeneratorProvider provider = new DefaultIdGeneratorProvider();
        MariaDbPoolDataSource pool;
        SegmentChainId chain;

        @Setup
        public void open() throws SQLException {
            var url = URI.create(DATABASE);
            String[] login = url.getUserInfo().split(":");
            pool = new MariaDbPoolDataSource("jdbc:mariadb://%s:%s%s?user=%s&password=%s"
                    .formatted(url.getHost(), url.getPort(), url.getPath(), login[0], login[1]));
            var initializer = new JdbcIdSegmentInitializer(pool);
            initializer.initCosIdTable();
            initializer.initIdSegment("bench." + name, 0);
            chain = new SegmentChainId(new JdbcIdSegmentDistributor("bench", name, STEP, pool));
            provider.set(name, chain);
        }

        @TearDown
        public void close() {
            chain.close();
            pool.close();
        }
    }

    /** idgen's time-ordered IDs in their default layout: 41 bits of milliseconds, 10 of slot and 12 of count. */
    @State(Scope.Benchmark)
    public static class IdgenTime {
        Generator generator;
        Sequence sequence;

        @Setup
        public void open() {
            generator = Generator.open("store=" + DATABASE + " kind=time");
            sequence = generator.sequence(UUID.randomUUID().toString());
        }

        @TearDown
        public void close() {
            generator.close();
        }
    }

    /** The same layout in CosId's fastest form: a fixed machine number, and no wrapper to wait out a clock's step. */
    @State(Scope.Benchmark)
    public static class CosIdSnowflake {
        final SnowflakeId ids = new MillisecondSnowflakeId(1);
    }

    /** Starts each burst in a new millisecond. JMH leaves this wait out of the time. */
    @State(Scope.Thread)
    public static class NewMillisecond {
        @Setup(Level.Invocation)
        public void await() {
            long spent = System.currentTimeMillis();
            while (System.currentTimeMillis() == spent) {
                Thread.onSpinWait();
            }
        }
    }

    @State(Scope.Benchmark)
    public static class FloorLibrary {
        @Setup
        @SuppressWarnings("restricted") // System.load, from Java 24 on.
        public void load() {
            System.load(System.getProperty("floor.library"));
        }
    }

    private static native long atomicAdd();

    @Benchmark
    public long floor(FloorLibrary loaded) {
        return atomicAdd();
    }

    @Benchmark
    public long sequence(Idgen idgen) {
        return idgen.sequence.next();
    }

    @Benchmark
    public long cursor(OwnCursor own) {
        return own.cursor.next();
    }

    @Benchmark
    public long cosId(CosId cosId) {
        return cosId.chain.generate();
    }

    @Benchmark
    public long byName(Idgen idgen) {
        return idgen.generator.next(idgen.name);
    }

    @Benchmark
    public long cosIdByName(CosId cosId) {
        return ((IdGenerator) cosId.provider.getRequired(cosId.name)).generate();
    }

    @Benchmark
    @OperationsPerInvocation(BURST)
    public void timeBursts(IdgenTime idgen, NewMillisecond begun, Blackhole sink) {
        for (int i = 0; i < BURST; i++) {
            sink.consume(idgen.sequence.next());
        }
    }

    @Benchmark
    @OperationsPerInvocation(BURST)
    public void snowflakeBursts(CosIdSnowflake cosId, NewMillisecond begun, Blackhole sink) {
        for (int i = 0; i < BURST; i++) {
            sink.consume(cosId.ids.generate());
        }
    }

    @Benchmark
    public long timeSustained(IdgenTime idgen) {
        return idgen.sequence.next();
    }

    @Benchmark
    public long snowflakeSustained(CosIdSnowflake cosId) {
        return cosId.ids.generate();
    }
}
