package bench;

import java.sql.SQLException;
import java.util.Arrays;
import java.util.function.LongSupplier;

/** Times every call of one contender at a million calls a second, in a JVM of its own. Prints nanoseconds. */
final class Latency {
    static final String[] COLUMNS = {"p50", "p99", "p99.99", "max"};
    private static final double[] QUANTILES = {0.5, 0.99, 0.9999, 1};
    private static final long PERIOD_NS = 1000;
    private static final int WARM_UP_CALLS = 1_000_000;
    private static final int CALLS = 3_000_000;
    private static final int BATCH = 1000;

    private Latency() {}

    public static void main(String[] args) throws SQLException {
        LongSupplier source = open(Contender.valueOf(args[0]));
        var times = new long[WARM_UP_CALLS + CALLS];
        long start = System.nanoTime();
        // In batches, so that the timed loop is compiled as a whole method during the warm-up.
        for (int from = 0; from < times.length; from += BATCH) {
            time(source, start, times, from);
        }
        Arrays.sort(times, WARM_UP_CALLS, times.length);
        for (double quantile : QUANTILES) {
            System.out.println(times[WARM_UP_CALLS + (int) Math.ceil(quantile * CALLS) - 1]);
        }
        System.exit(0);
    }

    /** A late call does not move the schedule, so the rate holds. Each time includes one clock read. */
    private static void time(LongSupplier source, long start, long[] times, int from) {
        for (int call = from; call < from + BATCH; call++) {
            long before;
            do {
                before = System.nanoTime();
            } while (before - start < call * PERIOD_NS);
            long id = source.getAsLong();
            times[call] = System.nanoTime() - before;
            if (id < 1) {
                throw new IllegalStateException("not an ID: " + id);
            }
        }
    }

    private static LongSupplier open(Contender contender) throws SQLException {
        return switch (contender) {
            case SEQUENCE, CURSOR -> {
                var idgen = new Throughput.Idgen();
                idgen.open();
                yield contender == Contender.CURSOR ? idgen.sequence.cursor() : idgen.sequence;
            }
            case COSID -> {
                var cosId = new Throughput.CosId();
                cosId.open();
                yield cosId.chain::generate;
            }
            case EMPTY -> () -> 1;
            default -> throw new IllegalArgumentException(contender.label + " has no latency run");
        };
    }
}
