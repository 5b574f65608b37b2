package io.idgen;

import static java.lang.ref.Reference.reachabilityFence;

import java.lang.System.Logger.Level;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;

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
 * at most the config's {@code timeout}; {@link #close} ends the wait, and an interrupt does not. A virtual
 * thread that waits leaves its carrier free. A name is 1 to 128 bytes of UTF-8 without control characters.
 *
 * <p>Trouble with the store, and its end, go to the {@link System.Logger} "io.idgen".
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

    final Requests requests;
    /** Only held, since CRaC holds it weakly. */
    private final Object checkpointResource;

    private Generator(byte[] config, Function<String, String> variables, boolean forTest, String now) {
        byte[] time = now == null ? null : Utf8.encode(now, "time", Status.CONFIG);
        NativeLibrary.load();
        handle = VirtualThreads.offCarrier(caller ->
                Native.openWith(this, config, variables == null ? null : inBytes(variables, caller), forTest, time));
        Lifetime.freeWhenUnreachable(this, handle);
        requests = new Requests(this, handle);
        checkpointResource = Checkpoints.watch(this);
    }

    private static UnaryOperator<byte[]> inBytes(Function<String, String> variables, Executor caller) {
        return bytes -> {
            String name = Utf8.decode(bytes);
            String value = VirtualThreads.on(caller, () -> variables.apply(name));
            return value == null ? null : Utf8.encode(value, "value of ${" + name + "}", Status.CONFIG);
        };
    }

    private static byte[] encodeConfig(String config) {
        return Utf8.encode(config, "config", Status.CONFIG);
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
        return new Generator(encodeConfig(config), null, false, null);
    }

    /**
     * Like {@link #open(String)}, with variables from the application in place of the environment. Their names may
     * hold dots and dashes, <code>${name:default}</code> works, and a value may refer to other variables.
     *
     * @param config text such as <code>mysql://app:${db.password}@db/ids</code>
     * @param variables gives a name's value, or null if it has none; called only during this call, on its thread
     * @return the generator, which the caller closes
     */
    public static Generator open(String config, Function<String, String> variables) {
        return new Generator(encodeConfig(config), Objects.requireNonNull(variables, "variables"), false, null);
    }

    /**
     * Opens a generator for a test. It has the config's sections, but keeps its marks in memory, so every run gives
     * the same IDs. The config's stores are ignored, and their passwords need not be set.
     *
     * @param config the service's real config
     * @return the generator, which the caller closes
     */
    public static Generator forTest(String config) {
        return forTest(config, null);
    }

    /**
     * Like {@link #forTest(String)}, at a fixed time.
     *
     * @param config the service's real config
     * @param now such as "2026-12-25" or "2026-12-25T12:00:00Z", or null for the real clock
     * @return the generator, which the caller closes
     */
    public static Generator forTest(String config, String now) {
        return new Generator(encodeConfig(config), null, true, now);
    }

    /**
     * Like {@link #forTest(String, String)}, with variables as in {@link #open(String, Function)}.
     *
     * @param config the service's real config
     * @param now a fixed time, or null for the real clock
     * @param variables gives a name's value, or null if it has none
     * @return the generator, which the caller closes
     */
    public static Generator forTest(String config, String now, Function<String, String> variables) {
        return new Generator(encodeConfig(config), Objects.requireNonNull(variables, "variables"), true, now);
    }

    /** {@return a generator opened from the config text in {@code $IDGEN_CONFIG}} */
    public static Generator fromEnvironment() {
        return new Generator(null, null, false, null);
    }

    /** {@return the native library's version} */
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
            long id = VirtualThreads.isCaller()
                    ? Requests.await(askByName(name, Requests.NEXT)).id()
                    : Native.nextByName(handle, encodeName(name));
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
            String text = VirtualThreads.isCaller()
                    ? Requests.await(askByName(name, Requests.NEXT_TEXT)).text()
                    : Utf8.decode(Native.nextTextByName(handle, encodeName(name)));
            sequence(name);
            return text;
        } finally {
            reachabilityFence(this);
        }
    }

    /**
     * {@return the next ID of the named sequence as a UUID} See {@link Sequence#nextUuid}.
     *
     * @param name the sequence
     */
    public UUID nextUuid(String name) {
        Sequence known = sequences.get(Objects.requireNonNull(name, "name"));
        return (known != null ? known : sequence(name)).nextUuid();
    }

    /**
     * {@return the next ID of the named sequence, as a future} See {@link Sequence#nextAsync}.
     *
     * @param name the sequence
     */
    public CompletableFuture<Long> nextAsync(String name) {
        return requests.future(() -> askByName(name, Requests.NEXT), Requests.Answer::id);
    }

    /**
     * {@return the next ID of the named sequence as text, as a future} See {@link Sequence#nextAsync}.
     *
     * @param name the sequence
     */
    public CompletableFuture<String> nextTextAsync(String name) {
        return requests.future(() -> askByName(name, Requests.NEXT_TEXT), Requests.Answer::text);
    }

    private CompletableFuture<Object[]> askByName(String name, int what) {
        return requests.ask(0, encodeName(name), what, 0);
    }

    private static byte[] encodeName(String name) {
        return Utf8.encode(name, "name", Status.INVALID);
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
            long found = Native.sequence(handle, encodeName(name));
            return sequences.computeIfAbsent(name, key -> new Sequence(this, key, found));
        } finally {
            reachabilityFence(this);
        }
    }

    /**
     * Drops every buffered ID and connection, and keeps none until {@link #resume}: each draw visits the store for
     * its own IDs. So the copies of a snapshot that is taken meanwhile issue different IDs. CRaC and Spring need no
     * call. It may wait for claims that are under way.
     */
    public void suspend() {
        try {
            VirtualThreads.offCarrier(() -> Native.suspend(handle));
        } finally {
            sequences.values().forEach(Sequence::dropBlocks);
            reachabilityFence(this);
        }
    }

    /** Buffers IDs again, after {@link #suspend}. */
    public void resume() {
        try {
            Native.resume(handle);
        } finally {
            reachabilityFence(this);
        }
    }

    /**
     * Drops every buffered ID and idle connection; nothing is leased until the next draw. Before a snapshot,
     * {@link #suspend} is safer, since a draw does not undo it.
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
            VirtualThreads.offCarrier(() -> Native.listen(handle, key));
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
            VirtualThreads.offCarrier(() -> {
                Native.close(handle);
                sequences.values().forEach(Sequence::dropBlocks);
                requests.close();
                Native.stopListening(handle);
            });
        } finally {
            reachabilityFence(this);
        }
    }
}
