package io.idgen;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Frees a native generator once no thread can reach its {@link Generator}, closed or not. So a draw needs
 * no lock or count, even when it races with {@code close}.
 *
 * <p>A cleaner holds its action, a thread holds the code that it runs, and both hold that code's class loader. Were
 * that the application's loader, a generator in a static field would stay reachable for ever after an undeploy. So
 * these classes are defined a second time, in empty loaders that refer to nothing of the application.
 */
final class Lifetime {
    private static final Cleaner CLEANER = Cleaner.create();
    private static final Class<?> ISOLATED_FREE_ACTION = Native.isolateFreeAction(classFile(FreeAction.class));
    private static final Class<?> ISOLATED_QUEUE_READER = Native.isolateQueueReader(classFile(QueueReader.class));

    private Lifetime() {}

    static void freeWhenUnreachable(Generator owner, long handle) {
        CLEANER.register(owner, Native.newFreeAction(ISOLATED_FREE_ACTION, handle));
    }

    static void startQueueReader(
            long handle, Map<Long, CompletableFuture<Object[]>> answers, Reference<Consumer<Object[]>> log) {
        try {
            Method start = ISOLATED_QUEUE_READER.getDeclaredMethod("start", long.class, Map.class, Reference.class);
            start.setAccessible(true);
            start.invoke(null, handle, answers, log);
        } catch (ReflectiveOperationException cause) {
            throw new IllegalStateException("idgen cannot start its thread", cause);
        }
    }

    private static byte[] classFile(Class<?> type) {
        try (InputStream classFile = type.getResourceAsStream(type.getSimpleName() + ".class")) {
            return classFile.readAllBytes();
        } catch (IOException cause) {
            throw new UncheckedIOException("idgen cannot read its own jar", cause);
        }
    }
}
