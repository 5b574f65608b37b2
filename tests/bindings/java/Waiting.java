import io.idgen.Generator;
import io.idgen.IdgenException;
import io.idgen.SequenceStatistics;
import java.io.IOException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Scenes of waiting, on $IDGEN_CONFIG. A line on standard input is the cue to go on. The tests give the JVM one carrier
 * thread, so a single pinned wait stops a scene for good.
 */
public final class Waiting {
    private static final int MANY = 10_000;

    private static ExecutorService virtual;

    private Waiting() {}

    public static void main(String[] args) throws Exception {
        virtual = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        try (var ids = Generator.fromEnvironment()) {
            switch (args[0]) {
                case "isolated" -> isolated(ids);
                case "bounded" -> bounded(ids);
                case "strict" -> strict(ids);
                case "picks" -> picks(ids);
                case "dependents" -> dependents(ids);
                default -> throw new IllegalArgumentException(args[0]);
            }
        }
    }

    private static void say(String line) throws IOException {
        System.out.println(line);
        System.in.read();
    }

    /** Every call that can wait for one ID of "orders". Only the first two leave the name without a handle. */
    private static List<Callable<Long>> draws(Generator ids) {
        return List.of(
                () -> ids.next("orders"),
                () -> Long.valueOf(ids.nextText("orders")),
                () -> ids.sequence("orders").next(),
                () -> Long.valueOf(ids.sequence("orders").nextText()),
                () -> ids.sequence("orders").reserve(1),
                () -> ids.sequence("orders").reserveUpTo(1).first(),
                () -> ids.sequence("orders").cursor().next(),
                () -> {
                    var one = new long[1];
                    ids.sequence("orders").fill(one);
                    return one[0];
                });
    }

    private static List<Future<Long>> startMany(List<Callable<Long>> calls) {
        return IntStream.range(0, MANY).mapToObj(i -> virtual.submit(calls.get(i % calls.size()))).toList();
    }

    private static void picks(Generator ids) throws Exception {
        var day = LocalDate.of(2027, 3, 30);
        List<Callable<Object>> calls = List.of(
                () -> ids.sequence("orders").nextInShard(5, 16),
                () -> ids.sequence("orders").nextTextInShard(5, 16),
                () -> ids.sequence("daily").nextOn(day),
                () -> ids.sequence("daily").nextTextOn(day));
        for (var call : calls) {
            System.out.println(virtual.submit(call).get());
        }
    }

    private static void isolated(Generator ids) throws Exception {
        ids.next("other");
        say("ready");
        var orders = startMany(draws(ids));
        var others = new ArrayList<Future<?>>();
        List.of("messages", "users", "invoices").forEach(name -> others.add(virtual.submit(() -> ids.nextText(name))));
        others.add(virtual.submit(() -> ids.nextUuid("events")));
        others.add(virtual.submit(() -> ids.sequence("moved").advance(5)));
        others.add(virtual.submit(() -> Generator.open("${config}", name -> System.getenv("IDGEN_CONFIG")).close()));
        while (of(ids, "orders").stream().mapToLong(SequenceStatistics::waiting).sum() < MANY) {
            Thread.sleep(20);
        }
        say("other " + virtual.submit(() -> ids.next("other")).get());
        System.out.println(outcomes(orders));
        for (var other : others) {
            other.get();
        }
        System.out.println("moved " + virtual.submit(() -> ids.next("moved")).get());
    }

    private static void bounded(Generator ids) throws Exception {
        say("ready");
        System.out.println(outcomes(startMany(draws(ids))));
        System.out.println(outcomes(List.of(ids.nextAsync("orders"))));
    }

    private static void strict(Generator ids) throws Exception {
        Callable<long[]> twenty = () -> LongStream.generate(ids.sequence("orders")).limit(20).toArray();
        long drawn = 0;
        for (var each : IntStream.range(0, 64).mapToObj(i -> virtual.submit(twenty)).toList()) {
            drawn += each.get().length;
        }
        System.out.println(drawn + " " + of(ids, "orders").get(0).leases());
    }

    /** More dependents block than a fixed pool would have threads. */
    private static void dependents(Generator ids) throws Exception {
        say("ready");
        var blocked = new CountDownLatch(50);
        var never = new CompletableFuture<Void>();
        for (int i = 0; i < 50; i++) {
            ids.nextAsync("orders").thenRun(() -> {
                blocked.countDown();
                never.join();
            });
        }
        var behind = IntStream.range(0, MANY).<Future<Long>>mapToObj(i -> ids.nextAsync("orders")).toList();
        say("asked");
        blocked.await();
        System.out.println(outcomes(behind));
        System.out.println(virtual.submit(() -> ids.next("a")).get() + " " + ids.nextTextAsync("b").get());
        var threads = Thread.getAllStackTraces().keySet().stream();
        System.out.println(threads.filter(thread -> thread.getName().startsWith("idgen")).count());
    }

    private static List<SequenceStatistics> of(Generator ids, String name) {
        return ids.statistics().sequences().stream().filter(each -> each.name().equals(name)).toList();
    }

    /** How many distinct IDs there are, and how many failures of each kind. */
    private static Map<String, Long> outcomes(List<? extends Future<Long>> draws) throws InterruptedException {
        var counts = new TreeMap<String, Long>();
        var drawn = new ArrayList<Long>();
        for (var draw : draws) {
            try {
                drawn.add(draw.get());
            } catch (ExecutionException failure) {
                counts.merge(((IdgenException) failure.getCause()).status().name(), 1L, Long::sum);
            }
        }
        counts.put("distinct", drawn.stream().distinct().collect(Collectors.counting()));
        return counts;
    }
}
