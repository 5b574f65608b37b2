import io.idgen.Generator;
import io.idgen.IdgenException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.function.LongSupplier;

/** Plays the scene that its first argument names, on $IDGEN_CONFIG. A byte on standard input is its cue to go on. */
public final class Host {
    private Host() {}

    public static void main(String[] args) throws Exception {
        if (args[0].equals("retry-load")) {
            retryLoad();
        }
        var ids = Generator.fromEnvironment();
        switch (args[0]) {
            case "draw", "retry-load" -> System.out.println(ids.next("orders") + " " + mappedLibrary());
            case "metrics" -> {
                ids.sequence("a\"b\\c").reserve(7);
                System.out.print(ids.metrics());
            }
            case "stats" -> {
                ids.sequence("orders").reserve(7);
                System.out.println(ids.stats());
            }
            case "return" -> stallRefill(ids);
            case "exit" -> {
                stallRefill(ids);
                System.exit(0);
            }
            case "close-while-waiting" -> closeWhileWaiting(ids);
            case "cursor-in-outage" -> cursorInOutage(ids);
            case "hidden-outage" -> {
                ids.next("orders");
                awaitCue();
                ids.sequence("orders").reserve(70);
                awaitCue();
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    private static void retryLoad() {
        try {
            Generator.version();
        } catch (UnsatisfiedLinkError error) {
            System.out.println("refused");
            System.clearProperty("idgen.library.path");
        }
    }

    private static String mappedLibrary() throws IOException {
        var lines = Files.readAllLines(Path.of("/proc/self/maps")).stream();
        String line = lines.filter(mapping -> mapping.contains("libidgen_jni")).findFirst().orElseThrow();
        return line.substring(line.indexOf('/'));
    }

    private static void awaitCue() throws IOException {
        System.out.println("ready");
        System.in.read();
    }

    private static void stallRefill(Generator ids) throws Exception {
        awaitCue();
        var begun = new CountDownLatch(1);
        ids.setListener(event -> begun.countDown());
        ids.sequence("orders").tryNext();
        begun.await();
        System.out.println("leaving");
    }

    private static void closeWhileWaiting(Generator ids) throws Exception {
        awaitCue();
        var orders = ids.sequence("orders");
        for (LongSupplier source : new LongSupplier[] {orders, orders.cursor(), () -> orders.reserve(5)}) {
            new Thread(() -> drawUntilFailure(source)).start();
        }
        while (!ids.stats().contains("\"waiting\":3")) {
            Thread.sleep(5);
        }
        ids.close();
    }

    private static void cursorInOutage(Generator ids) throws IOException {
        var cursor = ids.sequence("orders").cursor();
        cursor.next();
        awaitCue();
        drawUntilFailure(cursor);
        System.out.println(ids.stats());
    }

    /** Prints the failure's status and the last ID before it. */
    private static void drawUntilFailure(LongSupplier source) {
        long last = 0;
        try {
            while (true) {
                last = source.getAsLong();
            }
        } catch (IdgenException failure) {
            System.out.println(failure.status() + " " + last);
        }
    }
}
