package bench;

import static bench.Throughput.BURST;

import bench.Throughput.CosId;
import bench.Throughput.NewMillisecond;
import com.fasterxml.uuid.Generators;
import com.fasterxml.uuid.impl.TimeBasedEpochGenerator;
import io.idgen.Generator;
import io.idgen.Sequence;
import java.util.UUID;
import me.ahoo.cosid.IdGenerator;
import me.ahoo.cosid.converter.DatePrefixIdConverter;
import me.ahoo.cosid.converter.PrefixIdConverter;
import me.ahoo.cosid.converter.ToStringIdConverter;
import me.ahoo.cosid.segment.StringSegmentId;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.Blackhole;

/** The kinds beside their best peers, each in bursts that begin in a new millisecond. */
@OperationsPerInvocation(BURST)
public class Kinds {
    @State(Scope.Benchmark)
    public static class Idgen {
        Generator generator;
        Sequence plain, share, uuids, serials;

        @Setup
        public void open() {
            generator = Generator.open("store=" + Throughput.DATABASE + " [share*] increment=2"
                    + " [uuids*] kind=time format={uuid7} [serials*] format=ORD-{date:%Y%m%d}-{n:12} reset=day");
            plain = generator.sequence("plain" + UUID.randomUUID());
            share = generator.sequence("share" + UUID.randomUUID());
            uuids = generator.sequence("uuids" + UUID.randomUUID());
            serials = generator.sequence("serials" + UUID.randomUUID());
        }

        @TearDown
        public void close() {
            generator.close();
        }
    }

    /** java-uuid-generator's UUIDs of version 7. Like idgen's, they count up within a millisecond. */
    @State(Scope.Benchmark)
    public static class Jug {
        final TimeBasedEpochGenerator uuids = Generators.timeBasedEpochGenerator();
    }

    /** CosId's segment chain, with the converters that give the same text as idgen's serials. */
    @State(Scope.Benchmark)
    public static class CosIdSerials {
        IdGenerator serials;

        @Setup
        public void open(CosId cosId) {
            var dated = new DatePrefixIdConverter("yyyyMMdd", "-", new ToStringIdConverter(true, 12));
            serials = new StringSegmentId(cosId.chain, new PrefixIdConverter("ORD-", dated));
        }
    }

    @Benchmark
    public void plainBursts(Idgen idgen, NewMillisecond begun, Blackhole sink) {
        for (int i = 0; i < BURST; i++) {
            sink.consume(idgen.plain.next());
        }
    }

    @Benchmark
    public void shareBursts(Idgen idgen, NewMillisecond begun, Blackhole sink) {
        for (int i = 0; i < BURST; i++) {
            sink.consume(idgen.share.next());
        }
    }

    @Benchmark
    public void uuidText(Idgen idgen, NewMillisecond begun, Blackhole sink) {
        for (int i = 0; i < BURST; i++) {
            sink.consume(idgen.uuids.nextText());
        }
    }

    @Benchmark
    public void jugText(Jug jug, NewMillisecond begun, Blackhole sink) {
        for (int i = 0; i < BURST; i++) {
            sink.consume(jug.uuids.generate().toString());
        }
    }

    @Benchmark
    public void uuidObject(Idgen idgen, NewMillisecond begun, Blackhole sink) {
        for (int i = 0; i < BURST; i++) {
            sink.consume(idgen.uuids.nextUuid());
        }
    }

    @Benchmark
    public void jugObject(Jug jug, NewMillisecond begun, Blackhole sink) {
        for (int i = 0; i < BURST; i++) {
            sink.consume(jug.uuids.generate());
        }
    }

    @Benchmark
    public void serial(Idgen idgen, NewMillisecond begun, Blackhole sink) {
        for (int i = 0; i < BURST; i++) {
            sink.consume(idgen.serials.nextText());
        }
    }

    @Benchmark
    public void cosIdSerial(CosIdSerials cosId, NewMillisecond begun, Blackhole sink) {
        for (int i = 0; i < BURST; i++) {
            sink.consume(cosId.serials.generateAsString());
        }
    }
}
