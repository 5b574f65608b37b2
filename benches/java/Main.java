package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Main PART FOLDER ROUNDS: each round launches every contender once, so that drift in the machine reaches
 * them all. Reports the median launch. PART is counters or kinds.
 */
final class Main {
    private Main() {}

    public static void main(String[] args) throws Exception {
        Locale.setDefault(Locale.ROOT);
        Path folder = Files.createDirectories(Path.of(args[1]));
        int rounds = Integer.parseInt(args[2]);
        System.out.printf(
                "%nJava %s on MariaDB, median of %d launches; idgen's defaults, CosId's step %d%n",
                Runtime.version(), rounds, Throughput.CosId.STEP);
        if (args[0].equals("kinds")) {
            writeJson(folder.resolve("java-kinds.json"), throughput(Contender.IN_KINDS, 1, rounds));
        } else {
            writeJson(folder.resolve("java.json"), throughput(Contender.IN_THROUGHPUT, 2, rounds));
            writeJson(folder.resolve("latency.json"), latency(rounds));
        }
    }

    private static List<String> throughput(List<Contender> racers, int mostThreads, int rounds)
            throws RunnerException {
        var rows = new ArrayList<String>();
        System.out.printf("%n%-28s %7s %10s %18s %12s%n", "JMH", "threads", "ns per ID", "launches", "rate/peer");
        for (int threads = 1; threads <= mostThreads; threads++) {
            Map<Contender, List<Double>> launches = new EnumMap<>(Contender.class);
            for (int round = 0; round < rounds; round++) {
                for (var racer : racers) {
                    launches.computeIfAbsent(racer, key -> new ArrayList<>()).add(nsPerId(racer, threads));
                }
            }
            for (var entry : launches.entrySet()) {
                String name = entry.getKey().label;
                double ns = median(entry.getValue());
                double peer = median(launches.get(entry.getKey().peer()));
                var all = entry.getValue().stream().mapToDouble(Double::doubleValue).summaryStatistics();
                String spread = "%.2f to %.2f".formatted(all.getMin(), all.getMax());
                System.out.printf("%-28s %7d %10.2f %18s %11.2fx%n", name, threads, ns, spread, peer / ns);
                rows.add("\"name\": \"%s\", \"threads\": %d, \"ns_per_id\": %.3f".formatted(name, threads, ns));
            }
        }
        return rows;
    }

    /** Of all threads together. */
    private static double nsPerId(Contender racer, int threads) throws RunnerException {
        var options = new OptionsBuilder()
                .include("\\." + racer.benchmark + "$")
                .threads(threads)
                .forks(1)
                // Otherwise a contender that allocates is timed while its heap still grows.
                .jvmArgsAppend("-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch")
                .warmupIterations(2)
                .warmupTime(TimeValue.seconds(1))
                .measurementIterations(2)
                .measurementTime(TimeValue.seconds(1))
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT);
        return 1e9 / new Runner(options.build()).runSingle().getPrimaryResult().getScore();
    }

    private static List<String> latency(int rounds) throws IOException, InterruptedException {
        Map<Contender, List<List<Double>>> launches = new EnumMap<>(Contender.class);
        for (int round = 0; round < rounds; round++) {
            for (var contender : Contender.IN_LATENCY) {
                launches.computeIfAbsent(contender, key -> new ArrayList<>()).add(launchLatency(contender));
            }
        }
        System.out.printf("%n%-22s", "ns a call, at 1M IDs/s");
        List.of(Latency.COLUMNS).forEach(column -> System.out.printf(" %10s", column));
        var rows = new ArrayList<String>();
        launches.forEach((contender, results) -> {
            System.out.printf("%n%-22s", contender.label);
            var row = new StringBuilder("\"name\": \"" + contender.label + "\"");
            for (int i = 0; i < Latency.COLUMNS.length; i++) {
                int column = i;
                double ns = median(results.stream().map(result -> result.get(column)).toList());
                System.out.printf(" %10.0f", ns);
                row.append(", \"%s_ns\": %.0f".formatted(Latency.COLUMNS[column], ns));
            }
            rows.add(row.toString());
        });
        System.out.println();
        return rows;
    }

    private static List<Double> launchLatency(Contender contender) throws IOException, InterruptedException {
        var launch = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Latency.class.getName(),
                        contender.name())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        var results = launch.inputReader().lines().map(Double::valueOf).toList();
        if (launch.waitFor() != 0) {
            throw new IOException("the latency run of " + contender.label + " failed");
        }
        return results;
    }

    private static double median(List<Double> values) {
        var sorted = values.stream().sorted().toList();
        return (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2;
    }

    private static void writeJson(Path file, List<String> rows) throws IOException {
        Files.writeString(file, "[\n  {" + String.join("},\n  {", rows) + "}\n]\n");
    }
}
