package io.idgen;

import java.lang.ref.Cleaner;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Frees a native generator once no thread can reach it, which is why a draw needs no lock or count.
 *
 * <p>An open generator has threads and connections, so a cleaner frees it promptly. But a cleaner's
 * action pins this class loader, for ever if a static field holds the generator. So a closed one,
 * which is only memory, leaves the cleaner for a queue that later closes look at.
 */
final class Lifetime {
    private static final Cleaner CLEANER = Cleaner.create();
    private static final ReferenceQueue<Generator> UNREACHABLE = new ReferenceQueue<>();
    private static final Map<Reference<Generator>, Long> CLOSED_HANDLES = new ConcurrentHashMap<>();

    private final long handle;
    private final AtomicBoolean closed = new AtomicBoolean();
    private final Cleaner.Cleanable cleanable;

    Lifetime(Generator owner, long handle) {
        this.handle = handle;
        this.cleanable = CLEANER.register(owner, this::freeUnlessClosed);
    }

    void ownerClosed(Generator owner) {
        if (closed.compareAndSet(false, true)) {
            CLOSED_HANDLES.put(new PhantomReference<>(owner, UNREACHABLE), handle);
            cleanable.clean();
        }
        for (var gone = UNREACHABLE.poll(); gone != null; gone = UNREACHABLE.poll()) {
            Native.free(CLOSED_HANDLES.remove(gone));
        }
    }

    private void freeUnlessClosed() {
        if (!closed.get()) {
            Native.free(handle);
        }
    }
}
