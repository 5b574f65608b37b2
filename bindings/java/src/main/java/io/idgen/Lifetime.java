package io.idgen;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.ref.Cleaner;

/**
 * Frees a native generator once no thread can reach its {@link Generator}, closed or not. So a draw needs
 * no lock or count, even when it races with {@code close}.
 *
 * <p>A cleaner holds its action, and the action holds its class loader. Were that the application's
 * loader, a generator in a static field would stay reachable for ever after an undeploy. So the action's
 * class is defined a second time, in an empty loader that refers to nothing of the application.
 */
final class Lifetime {
    private static final Cleaner CLEANER = Cleaner.create();
    private static final Class<?> ISOLATED_FREE_ACTION = Native.isolateFreeAction(freeActionClassFile());

    private Lifetime() {}

    static void freeWhenUnreachable(Generator owner, long handle) {
        CLEANER.register(owner, Native.newFreeAction(ISOLATED_FREE_ACTION, handle));
    }

    private static byte[] freeActionClassFile() {
        try (InputStream classFile = FreeAction.class.getResourceAsStream("FreeAction.class")) {
            return classFile.readAllBytes();
        } catch (IOException cause) {
            throw new UncheckedIOException("idgen cannot read its own jar", cause);
        }
    }
}
