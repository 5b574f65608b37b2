package io.idgen;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;
import java.util.function.Supplier;

/** A virtual thread that waits in a native call keeps its carrier, and a JVM has only one carrier for each core. */
final class VirtualThreads {
    private static final MethodHandle IS_VIRTUAL = findIsVirtual();

    private VirtualThreads() {}

    private static MethodHandle findIsVirtual() {
        try {
            return MethodHandles.lookup().findVirtual(Thread.class, "isVirtual", MethodType.methodType(boolean.class));
        } catch (ReflectiveOperationException beforeJava21) {
            return MethodHandles.dropArguments(MethodHandles.constant(boolean.class, false), 0, Thread.class);
        }
    }

    static boolean isCaller() {
        try {
            return (boolean) IS_VIRTUAL.invokeExact(Thread.currentThread());
        } catch (Error error) {
            throw error;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** Makes a rare call that may wait, such as {@code close}. A virtual thread parks while a new thread makes it. */
    static void offCarrier(Runnable call) {
        offCarrier(caller -> {
            call.run();
            return null;
        });
    }

    /**
     * The same for a call with a result. It is given a way to run the application's code on the caller's thread, which
     * may hold a lock or be initialising a class that this code needs.
     */
    static <T> T offCarrier(Function<Executor, T> call) {
        if (!isCaller()) {
            return call.apply(Runnable::run);
        }
        var errands = new LinkedBlockingQueue<Runnable>();
        var result = CompletableFuture.supplyAsync(
                () -> call.apply(errands::add), work -> new Thread(work, "idgen-call").start());
        result.whenComplete((value, thrown) -> errands.add(() -> {}));
        boolean wasInterrupted = false;
        while (!result.isDone()) {
            try {
                errands.take().run();
            } catch (InterruptedException interrupt) {
                wasInterrupted = true;
            }
        }
        if (wasInterrupted) {
            Thread.currentThread().interrupt();
        }
        return outcome(result);
    }

    static <T> T on(Executor thread, Supplier<T> work) {
        return outcome(CompletableFuture.supplyAsync(work, thread));
    }

    private static <T> T outcome(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException wrapper) {
            if (wrapper.getCause() instanceof Error error) {
                throw error;
            }
            throw wrapper.getCause() instanceof RuntimeException thrown ? thrown : wrapper;
        }
    }
}
