package io.idgen;

import static java.lang.ref.Reference.reachabilityFence;

import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.util.Collections;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** A named sequence of one {@link Generator}. Any number of threads may share it. */
public final class Sequence implements LongSupplier {
    /** Owns the memory behind the handle. */
    private final Generator generator;

    private final String name;
    final long handle;

    /** The cursors to tell when they must drop their blocks, so that a draw need not ask. Its lock guards the generation. */
    private final Set<Cursor> cursors = Collections.newSetFromMap(new WeakHashMap<>());

    /** Counts the calls of {@link #dropBlocks}, so that a cursor notices one that came while it took a block. */
    private volatile long generation;

    /** Null until the first draw, since taking a view counts as a use. Threads that race to set it take equal views. */
    private volatile View view;

    /** The view's counter, if it has one. Having it here saves a draw one load. */
    private volatile ByteBuffer counter;

    /** Takes the place of {@link #counter} for a counter with an {@code increment}. */
    private volatile ByteBuffer places;

    /** These turn a place into its ID. They are written before {@link #places}. */
    private long base, increment;

    /** Null until it is first needed. */
    private Description description;

    Sequence(Generator generator, String name, long handle) {
        this.generator = generator;
        this.name = name;
        this.handle = handle;
    }

    /** {@return the sequence's name} */
    public String name() {
        return name;
    }

    /** {@return the next ID} Waits only when the buffers are empty. */
    public long next() {
        return draw(true);
    }

    /** The same as {@link #next()}. */
    @Override
    public long getAsLong() {
        return next();
    }

    /**
     * {@return the next ID, or nothing if the buffers are empty} Never waits: it starts a refill instead,
     * and fails if the store refused the last one. With {@code order=strict} it always returns nothing.
     */
    public OptionalLong tryNext() {
        return unlessZero(draw(false));
    }

    /** Returns 0 if the draw would have to wait and may not. */
    private long draw(boolean mayWait) {
        try {
            ByteBuffer words = counter;
            if (words != null && View.isUsable()) {
                return View.count(words, 0, 1, this, mayWait);
            }
            words = places;
            if (words != null && View.isUsable()) {
                return View.count(words, base, increment, this, mayWait);
            }
            return drawOtherwise(mayWait);
        } finally {
            reachabilityFence(generator);
        }
    }

    private long drawOtherwise(boolean mayWait) {
        View seen = view;
        if (seen == null) {
            seen = Native.view(handle);
            counter = seen.counter();
            var share = new long[2];
            ByteBuffer ofShare = Native.places(handle, share);
            increment = share[1];
            base = share[0] - increment;
            places = ofShare;
            view = seen;
        }
        long id = seen.last() != null && View.isUsable() ? seen.countWithinTick() : 0;
        if (id != 0) {
            return id;
        }
        if (mayWait && VirtualThreads.isCaller()) {
            return tryThenPark(() -> Native.tryNext(handle), Requests.NEXT, 0);
        }
        return mayWait ? Native.next(handle) : Native.tryNext(handle);
    }

    /** Ends a draw through the view that went past its limit. */
    long finish(long added, long end, boolean mayWait) {
        if (mayWait && VirtualThreads.isCaller()) {
            return tryThenPark(() -> Native.finish(handle, added, end, false), Requests.NEXT, 0);
        }
        return Native.finish(handle, added, end, mayWait);
    }

    /** A virtual thread's draw. A request costs more than a call that cannot wait, so that comes first. */
    private long tryThenPark(LongSupplier attempt, int what, long argument) {
        long id;
        try {
            id = attempt.getAsLong();
        } catch (IdgenException lastRefusal) {
            // A caller that waits may get further.
            id = 0;
        }
        return id != 0 ? id : park(what, argument).id();
    }

    private Requests.Answer park(int what, long argument) {
        return Requests.await(generator.requests.ask(handle, null, what, argument));
    }

    /**
     * {@return the next ID, as a future} Never waits, and the future gets any failure. It is complete already if an
     * ID was buffered. Otherwise its dependents run on a daemon thread, where they may block and hold up nothing
     * else. Cancelling it loses the ID.
     */
    public CompletableFuture<Long> nextAsync() {
        return generator.requests.future(request(Requests.NEXT), Requests.Answer::id);
    }

    /** {@return the next ID as text, as a future} See {@link #nextAsync}. */
    public CompletableFuture<String> nextTextAsync() {
        return generator.requests.future(request(Requests.NEXT_TEXT), Requests.Answer::text);
    }

    private Supplier<CompletableFuture<Object[]>> request(int what) {
        return () -> generator.requests.ask(handle, null, what, 0);
    }

    private static OptionalLong unlessZero(long id) {
        return id == 0 ? OptionalLong.empty() : OptionalLong.of(id);
    }

    /** {@return the next ID as text, by the sequence's {@code format}} Waits only when the buffers are empty. */
    public String nextText() {
        try {
            Uuids uuids = description().uuids();
            if (uuids != null) {
                return uuids.of(next()).toString();
            }
            return VirtualThreads.isCaller() ? tryTextThenPark() : Texts.next(handle);
        } finally {
            reachabilityFence(generator);
        }
    }

    /** Like {@link #tryThenPark}, for text. */
    private String tryTextThenPark() {
        byte[] text;
        try {
            text = Native.tryNextText(handle);
        } catch (IdgenException lastRefusal) {
            text = null;
        }
        return text != null ? Utf8.decode(text) : park(Requests.NEXT_TEXT, 0).text();
    }

    /**
     * {@return the next ID with {@code id % shards == shard}} Those before it are skipped. It is for {@code kind=time},
     * and for a counter without a {@code reset}. Waits only when the buffers have no such ID.
     *
     * @param shard from 0 to {@code shards - 1}
     * @param shards from 1 to 4,096
     */
    public long nextInShard(int shard, int shards) {
        try {
            return VirtualThreads.isCaller()
                    ? tryThenPark(
                            () -> Native.nextInShard(handle, shard, shards, false),
                            Requests.NEXT_IN_SHARD,
                            Requests.argument(shard, shards))
                    : Native.nextInShard(handle, shard, shards, true);
        } finally {
            reachabilityFence(generator);
        }
    }

    /**
     * {@return {@link #nextInShard} as text}
     *
     * @param shard from 0 to {@code shards - 1}
     * @param shards from 1 to 4,096
     */
    public String nextTextInShard(int shard, int shards) {
        try {
            return VirtualThreads.isCaller()
                    ? park(Requests.NEXT_TEXT_IN_SHARD, Requests.argument(shard, shards)).text()
                    : Utf8.decode(Native.nextTextInShard(handle, shard, shards));
        } finally {
            reachabilityFence(generator);
        }
    }

    /**
     * {@return the next text of an earlier day's period, with that date in it} It buffers nothing, and so always waits
     * for the store.
     *
     * @param date a day in the sequence's {@code zone}, from today back as far as its {@code backdate}
     */
    public String nextTextOn(LocalDate date) {
        try {
            return VirtualThreads.isCaller()
                    ? park(Requests.NEXT_TEXT_ON, Requests.argument(date)).text()
                    : Utf8.decode(Native.nextTextOn(handle, Utf8.encode(date.toString(), "date", Status.INVALID)));
        } finally {
            reachabilityFence(generator);
        }
    }

    /**
     * {@return {@link #nextTextOn} as a number} It is for a format of digits alone.
     *
     * @param date a day in the sequence's {@code zone}, from today back as far as its {@code backdate}
     */
    public long nextOn(LocalDate date) {
        try {
            return VirtualThreads.isCaller()
                    ? park(Requests.NEXT_ON, Requests.argument(date)).id()
                    : Native.nextOn(handle, Utf8.encode(date.toString(), "date", Status.INVALID));
        } finally {
            reachabilityFence(generator);
        }
    }

    /**
     * {@return the next ID as a UUID of version 7} Waits only when the buffers are empty. Unless the sequence has
     * <code>format={uuid7}</code>, this fails with {@link Status#INVALID} and draws nothing.
     */
    public UUID nextUuid() {
        Uuids uuids = description().uuids();
        if (uuids == null) {
            throw new IdgenException(Status.INVALID,
                    "sequence \"" + name + "\" gives no UUIDs; give its section kind=time format={uuid7}");
        }
        return uuids.of(next());
    }

    /** {@return whether {@link #nextUuid} works} Does not visit the store. */
    public boolean givesUuids() {
        return description().uuids() != null;
    }

    /**
     * {@return a number that no ID of this sequence exceeds} Empty if the IDs are only texts. Does not
     * visit the store.
     */
    public OptionalLong maxId() {
        return description().maxId();
    }

    /** Its {@code uuids} are null unless the sequence gives any. */
    private record Description(OptionalLong maxId, Uuids uuids) {}

    private Description description() {
        Description known = description;
        return known != null ? known : describe();
    }

    private Description describe() {
        try {
            Json json = Json.parse(Utf8.decode(Native.describe(handle)));
            return description = new Description(json.integer("max_id"), Native.uuids(handle));
        } finally {
            reachabilityFence(generator);
        }
    }

    /**
     * Fills an array with new IDs, within one {@code timeout}. It works for every kind, so they need not be
     * contiguous.
     *
     * @param ids the array, which a failure leaves as it was
     */
    public void fill(long[] ids) {
        try {
            if (Objects.requireNonNull(ids, "ids").length > 0 && VirtualThreads.isCaller()) {
                System.arraycopy(park(Requests.FILL, ids.length).payload(), 0, ids, 0, ids.length);
            } else {
                Native.fill(handle, ids);
            }
        } finally {
            reachabilityFence(generator);
        }
    }

    /**
     * {@return the parts of an ID} Does not visit the store, and cannot tell whether the ID was issued.
     *
     * @param id an ID of this sequence
     */
    public Decoded decode(long id) {
        try {
            return new Decoded(Utf8.decode(Native.decode(handle, id)));
        } finally {
            reachabilityFence(generator);
        }
    }

    /**
     * {@return the parts of an ID's text} It forgives outer spaces, letter case in Base32 and UUIDs, and O, I and L
     * in Base32. A text that the sequence's settings cannot give fails with {@link Status#INVALID}.
     *
     * @param text a text of this sequence, as a customer quotes it
     */
    public Decoded decode(String text) {
        try {
            return new Decoded(Utf8.decode(Native.decodeText(handle, Utf8.encode(text, "text", Status.INVALID))));
        } finally {
            reachabilityFence(generator);
        }
    }

    /**
     * Takes contiguous IDs, all or none. A sequence whose IDs are not contiguous fails with
     * {@link Status#INVALID}: use {@link #fill}.
     *
     * @param count how many; at least 1
     * @return the lowest of them
     */
    public long reserve(long count) {
        try {
            return VirtualThreads.isCaller()
                    ? tryThenPark(() -> Native.tryReserve(handle, count), Requests.RESERVE, count)
                    : Native.reserve(handle, count);
        } finally {
            reachabilityFence(generator);
        }
    }

    /**
     * Like {@link #reserve}, but never waits. The refill that it starts is an ordinary one, so a count above
     * the step may need {@code reserve} itself.
     *
     * @param count how many; at least 1
     * @return the lowest of them, or nothing if the buffers lack them
     */
    public OptionalLong tryReserve(long count) {
        try {
            return unlessZero(Native.tryReserve(handle, count));
        } finally {
            reachabilityFence(generator);
        }
    }

    /**
     * {@return from 1 to {@code most} contiguous IDs} Waits only when the buffers are empty. A sequence whose
     * IDs are not contiguous gives one.
     *
     * @param most at least 1
     */
    public Range reserveUpTo(long most) {
        var count = new long[1];
        return new Range(reserveUpTo(most, count), count[0]);
    }

    /** Returns the lowest ID, and stores how many in {@code count[0]}, so that a cursor need not allocate. */
    long reserveUpTo(long most, long[] count) {
        try {
            if (!VirtualThreads.isCaller()) {
                return Native.reserveUpTo(handle, most, count);
            }
            Requests.Answer range = park(Requests.RESERVE_UP_TO, most);
            count[0] = range.count();
            return range.id();
        } finally {
            reachabilityFence(generator);
        }
    }

    /**
     * Raises the sequence so that this generator, and every later lease anywhere, issues only IDs above
     * {@code floor}. Never lowers it, and creates it if need be. Other generators use up their buffers.
     *
     * @param floor from 0 to {@code max_id}
     */
    public void advance(long floor) {
        try {
            if (VirtualThreads.isCaller()) {
                park(Requests.ADVANCE, floor);
            } else {
                Native.advance(handle, floor);
            }
            dropBlocks();
        } finally {
            reachabilityFence(generator);
        }
    }

    /** {@return a new cursor, for one thread that draws very many IDs} */
    public Cursor cursor() {
        // Looking the name up again makes the library refuse if the generator is closed.
        var cursor = new Cursor(generator.sequence(name));
        synchronized (cursors) {
            cursors.add(cursor);
        }
        return cursor;
    }

    long generation() {
        return generation;
    }

    /** Must follow the native call that drops the buffers, so that no block from before it survives. */
    void dropBlocks() {
        synchronized (cursors) {
            generation++;
            cursors.forEach(Cursor::dropBlock);
        }
    }

    @Override
    public String toString() {
        return "Sequence[" + name + "]";
    }
}
