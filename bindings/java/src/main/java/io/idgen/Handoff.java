package io.idgen;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Runs the application's code, which may block, so that no task waits for another. A fixed pool would fill up, and a
 * cached one would start a thread for each of 10,000 answers that come together. Here a thread that takes a task first
 * sees to it that another is on its way to the rest, and quick tasks are all done before many have arrived.
 */
final class Handoff implements Executor {
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean isThreadComing = new AtomicBoolean();
    private final ClassLoader openersLoader = Thread.currentThread().getContextClassLoader();
    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, 1, TimeUnit.SECONDS, new SynchronousQueue<>(), this::newThread);

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        callThread();
    }

    /** Later tasks still run, but an idle thread ends at once. */
    void stopKeepingThreads() {
        threads.setKeepAliveTime(0, TimeUnit.SECONDS);
    }

    private void callThread() {
        if (!tasks.isEmpty() && isThreadComing.compareAndSet(false, true)) {
            try {
                threads.execute(this::work);
            } catch (OutOfMemoryError noThread) {
                // The tasks stay queued, for a thread that is at work or for the next call.
                isThreadComing.set(false);
            }
        }
    }

    private void work() {
        isThreadComing.set(false);
        for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
            callThread();
            task.run();
        }
    }

    private Thread newThread(Runnable work) {
        var thread = new Thread(null, work, "idgen-handoff", 0, false);
        thread.setContextClassLoader(openersLoader);
        thread.setDaemon(true);
        return thread;
    }
}
