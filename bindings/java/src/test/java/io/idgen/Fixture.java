package io.idgen;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** A file store and a thread pool for each test. */
@Timeout(60)
abstract class Fixture {
    @TempDir
    Path folder;

    final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Generator> opened = new ArrayList<>();

    @AfterEach
    void closeAll() {
        threads.shutdownNow();
        opened.forEach(Generator::close);
    }

    String config(String pairs) {
        return "store=file:" + folder + " " + pairs;
    }

    Generator open(String pairs) {
        var generator = Generator.open(config(pairs));
        opened.add(generator);
        return generator;
    }

    <T> List<Future<T>> inThreads(int count, Callable<T> work) {
        return Stream.generate(() -> threads.submit(work)).limit(count).toList();
    }

    static long[] draw(LongSupplier source, int count) {
        return LongStream.generate(source).limit(count).toArray();
    }

    static void assertFails(Status status, String inMessage, Executable call) {
        var failure = assertThrows(IdgenException.class, call);
        assertEquals(status, failure.status(), failure.getMessage());
        assertTrue(failure.getMessage().contains(inMessage), failure.getMessage());
    }

    static void assertIncreasingAndDisjoint(List<Future<long[]>> draws) throws Exception {
        var all = LongStream.builder();
        for (var future : draws) {
            long previous = 0;
            for (long id : future.get()) {
                assertTrue(id > previous);
                previous = id;
                all.add(id);
            }
        }
        long[] sorted = all.build().sorted().toArray();
        assertTrue(sorted.length > 0);
        for (int i = 1; i < sorted.length; i++) {
            assertTrue(sorted[i] != sorted[i - 1], "an ID was issued twice");
        }
    }

    /** The class's timeout ends a wait that is in vain. */
    static void await(Callable<Boolean> condition) throws Exception {
        while (!condition.call()) {
            Thread.sleep(5);
        }
    }
}
