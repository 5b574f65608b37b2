package io.idgen;

import static java.lang.ref.Reference.reachabilityFence;

import java.lang.System.Logger.Level;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * Hands out IDs from any number of named sequences. Share one among all threads.
 *
 * <pre>{@code
 * try (var ids = Generator.open("file:./ids")) {
 *     long id = ids.next("orders");
 * }
 * }</pre>
 *
 * <p>Calls in this package fail with {@link IdgenException}. One that waits for the store does so for
 * at most the config's {@code timeout}; {@link #close} ends the wait, and an interrupt does not. A name
 * is 1 to 128 bytes of UTF-8 without control characters.
 */
public final class Generator implements AutoCloseable {
    /** The sequence of {@link #next()} and {@link #sequence()}. */
    public static final String DEFAULT_SEQUENCE = "DEFAULT_WHOLE_SEQUENCE_NAME";

    private final Map<String, Sequence> sequences = new ConcurrentHashMap<>();
    /**
     * The first sequence drawn from for each hash. The map's lookup compiles to so much code that the JIT would not
     * inline a draw by name, which then costs twice as much. A thread that misses another's write uses the map.
     */
    private final Sequence[] firstByHash = new Sequence[256];

    private final long handle;
    /**
     * The listeners by key. C holds only the key: a JNI reference to a listener that uses its generator would
     * keep both from ever being collected.
     */
    private final Map<Long, Consumer<? super Event>> listeners = new ConcurrentHashMap<>();
    private final AtomicLong lastKey = new AtomicLong();

    private Generator(byte[] config) {
        NativeLibrary.load();
        handle = Native.open(this, config);
        Lifetime.freeWhenUnreachable(this, handle);
    }

    /**
     * Opens a generator. Fails if too few stores answer for a lease: at once if they refuse the
     * connection, and after at most {@code timeout} if they are silent or full.
     *
     * @param config text such as {@code file:./ids}
     * @return the generator, which the caller closes
     * @throws UnsatisfiedLinkError if the native library cannot be loaded
     */
    public static Generator open(String config) {
        return new Generator(Utf8.encode(config, "config", Status.CONFIG));
    }

    /** {@return a generator opened from the config text in {@code $IDGEN_CONFIG}} */
    public static Generator fromEnvironment() {
        return new Generator(null);
    }

    /** {@return the native library's version, such as "1.0.0"} */
    public static String version() {
        NativeLibrary.load();
        return Utf8.decode(Native.version());
    }

    /** {@return the next ID of the default sequence} */
    public long next() {
        return next(DEFAULT_SEQUENCE);
    }

    /**
     * {@return the next ID of the named sequence} Waits only when its buffers are empty.
     *
     * @param name the sequence
     */
    public long next(String name) {
        int slot = Objects.requireNonNull(name, "name").hashCode() & (firstByHash.length - 1);
        Sequence first = firstByHash[slot];
        return first != null && name.equals(first.name()) ? first.next() : lookUpAndDraw(name, slot);
    }

    private long lookUpAndDraw(String name, int slot) {
        Sequence known = sequences.get(name);
        if (known == null) {
            return firstDraw(name);
        }
        if (firstByHash[slot] == null) {
            firstByHash[slot] = known;
        }
        return known.next();
    }

    /**
     * Draws by name, and takes a handle only if that worked. A handle uses one of max_sequences for good, which
     * a mistyped name under create=false must not.
     */
    private long firstDraw(String name) {
        try {
            long id = Native.nextByName(handle, Utf8.encode(name, "name", Status.INVALID));
            sequence(name);
            return id;
        } finally {
            reachabilityFence(this);
        }
    }

    /** {@return the next ID of the default sequence as text} */
    public String nextText() {
        return nextText(DEFAULT_SEQUENCE);
    }

    /**
     * {@return the next ID of the named sequence as text, by its {@code format}} Waits only when its buffers
     * are empty.
     *
     * @param name the sequence
     */
    public String nextText(String name) {
        Sequence known = sequences.get(Objects.requireNonNull(name, "name"));
        return known != null ? known.nextText() : firstText(name);
    }

    /** Like {@link #firstDraw}, for text. */
    private String firstText(String name) {
        try {
            byte[] text = Native.nextTextByName(handle, Utf8.encode(name, "name", Status.INVALID));
            sequence(name);
            return Utf8.decode(text);
        } finally {
            reachabilityFence(this);
        }
    }

    /** {@return the default sequence} */
    public Sequence sequence() {
        return sequence(DEFAULT_SEQUENCE);
    }

    /**
     * {@return the named sequence, for draws that skip the lookup} Does not visit the store.
     *
     * @param name the sequence
     */
    public Sequence sequence(String name) {
        try {
            long found = Native.sequence(handle, Utf8.encode(name, "name", Status.INVALID));
            return sequences.computeIfAbsent(name, key -> new Sequence(this, key, found));
        } finally {
            reachabilityFence(this);
        }
    }

    /**
     * Drops every buffered ID and idle connection; nothing is leased until the next draw. Call it before
     * a VM snapshot or a checkpoint, whose copies would otherwise issue the same IDs.
     */
    public void discard() {
        try {
            Native.discard(handle);
            sequences.values().forEach(Sequence::dropBlocks);
        } finally {
            reachabilityFence(this);
        }
    }

    /** {@return this generator's statistics, as one JSON object} */
    public String stats() {
        try {
            return Utf8.decode(Native.stats(handle));
        } finally {
            reachabilityFence(this);
        }
    }

    /** {@return the same statistics as objects} Does not visit the store. */
    public Statistics statistics() {
        return new Statistics(Json.parse(stats()));
    }

    /** {@return the statistics in Prometheus's text format} */
    public String metrics() {
        try {
            return Utf8.decode(Native.metrics(handle));
        } finally {
            reachabilityFence(this);
        }
    }

    /**
     * Has {@code listener} called before and after each event, on the library's daemon threads (several
     * at once). It holds the event up, so it should be quick. What it throws goes to the
     * {@link System.Logger} "io.idgen". A call from inside it that would wait, this one included, fails
     * with {@link Status#WOULD_BLOCK}. Once this returns, the old listener is not running and never runs
     * again.
     *
     * @param listener the new listener, or null for none, which is allowed after {@link #close} too
     */
    public void setListener(Consumer<? super Event> listener) {
        try {
            long key = listener == null ? 0 : lastKey.incrementAndGet();
            if (listener != null) {
                listeners.put(key, listener);
            }
            Native.listen(handle, key);
        } finally {
            reachabilityFence(this);
        }
    }

    /** Called from C once a listener has ended, or has been refused. */
    private void release(long key) {
        listeners.remove(key);
    }

    /** Passes an event to the listener. Called from C, on the library's threads. */
    private void deliver(long key, int type, int phase, byte[] name, long number, long queuedNs, long durationNs,
            int status, byte[] message) {
        Consumer<? super Event> current = listeners.get(key);
        if (current == null || !Event.isKnown(type)) {
            return;
        }
        try {
            current.accept(new Event(type, phase, name, number, queuedNs, durationNs, status, message));
        } catch (Throwable thrown) {
            System.getLogger("io.idgen").log(Level.WARNING, "the listener threw", thrown);
        }
    }

    /**
     * Drops buffered IDs, stops the threads, and waits for the listener to return (unless it is the caller).
     * Waiting and later calls fail with {@link Status#CLOSED}. Safe while other threads draw, and more
     * than once.
     */
    @Override
    public void close() {
        try {
            listeners.clear();
            Native.close(handle);
            sequences.values().forEach(Sequence::dropBlocks);
            Native.stopListening(handle);
        } finally {
            reachabilityFence(this);
        }
    }
}
