package io.idgen;

import java.lang.ref.Reference;
import java.security.PrivilegedAction;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * The one thread that waits on a generator's queue, until that is closed. It runs no code of the application.
 * {@link Lifetime} loads it apart from this package, so it may use only the JDK.
 *
 * <p>An answer is a pair: its numbers, and its text as a {@code byte[]} or its IDs as a {@code long[]}.
 */
final class QueueReader implements Runnable {
    /** Where queue.c puts an answer's numbers. A tag of 0 means no answer, and a level of 0 no log line. */
    static final int TAG = 0, STATUS = 1, LEVEL = 2, ID = 3, COUNT = 4, NUMBERS = 5;

    private final long handle;
    private final Map<Long, CompletableFuture<Object[]>> answers;
    /** Weak, or this thread would keep a forgotten generator and its class loader alive. */
    private final Reference<Consumer<Object[]>> log;

    private QueueReader(
            long handle, Map<Long, CompletableFuture<Object[]>> answers, Reference<Consumer<Object[]>> log) {
        this.handle = handle;
        this.answers = answers;
        this.log = log;
    }

    @SuppressWarnings("removal")
    static void start(long handle, Map<Long, CompletableFuture<Object[]>> answers, Reference<Consumer<Object[]>> log) {
        var reader = new QueueReader(handle, answers, log);
        PrivilegedAction<Thread> make = () -> new Thread(null, reader, "idgen-queue", 0, false);
        // Before Java 24, a thread remembers the class loaders of all the code that led to its making.
        boolean remembers = Runtime.version().feature() < 24;
        Thread thread = remembers ? java.security.AccessController.doPrivileged(make) : make.run();
        thread.setContextClassLoader(null);
        thread.setDaemon(true);
        hold(handle);
        thread.start();
    }

    @Override
    public void run() {
        for (boolean isOpen = true; isOpen; ) {
            try {
                isOpen = passOnOne();
            } catch (OutOfMemoryError shortage) {
                // Every later request depends on this thread, and memory may come back.
                Thread.yield();
            }
        }
    }

    private boolean passOnOne() {
        var numbers = new long[NUMBERS];
        Object[] answer = {numbers, null};
        answer[1] = take(handle, numbers);
        if (numbers[LEVEL] != 0) {
            Consumer<Object[]> lines = log.get();
            if (lines != null) {
                lines.accept(answer);
            }
        } else if (numbers[TAG] != 0) {
            answers.computeIfAbsent(numbers[TAG], tag -> new CompletableFuture<>()).complete(answer);
        }
        return numbers[TAG] != 0;
    }

    /** Keeps the queue from being freed, and has the log lines sent to it. */
    private static native void hold(long generator);

    /** Waits for an answer. Gives none once the queue is closed, and then must not be called again. */
    private static native Object take(long generator, long[] numbers);
}
