package io.idgen;

import java.nio.ByteBuffer;
import java.util.function.UnaryOperator;

/**
 * The calls in {@code src/main/c}. Byte arrays that go in are C strings. A handle is good while its
 * {@link Generator} is reachable, so every use of one is followed by a reachability fence.
 *
 * <p>JNI binds by name alone, and {@code idgen.library.path} can pair this class with another version's library.
 * So a call whose parameters change must get a new name.
 */
final class Native {
    private Native() {}

    /** Null means $IDGEN_CONFIG, the environment and the real clock. The owner is held weakly, and gets the events. */
    static native long openWith(
            Generator owner, byte[] config, UnaryOperator<byte[]> variables, boolean forTest, byte[] now);

    static native long nextByName(long generator, byte[] name);

    static native byte[] nextTextByName(long generator, byte[] name);

    static native long sequence(long generator, byte[] name);

    static native void discard(long generator);

    static native void suspend(long generator);

    static native void resume(long generator);

    /** Writes an answer as {@link QueueReader} describes, unless that will come through the queue. */
    static native Object ask(
            long generator, long sequence, byte[] name, int what, long argument, long tag, long[] numbers);

    static native byte[] stats(long generator);

    static native byte[] metrics(long generator);

    /** Sends events to the owner with this key, or none if it is 0. Waits for those that are being delivered now. */
    static native void listen(long generator, long key);

    /** Waits for the events that are being delivered, and ends them. Does nothing inside a listener. */
    static native void stopListening(long generator);

    static native void close(long generator);

    /** Defines {@link FreeAction} from its class file in a new, empty class loader, and binds its native method. */
    static native Class<?> isolateFreeAction(byte[] classFile);

    static native Class<?> isolateQueueReader(byte[] classFile);

    static native Runnable newFreeAction(Class<?> isolated, long generator);

    static native ByteBuffer process();

    static native View view(long sequence);

    /** Null unless the sequence has an {@code increment}. Stores its first ID and its increment in {@code share}. */
    static native ByteBuffer places(long sequence, long[] share);

    /** Null unless the sequence gives UUIDs. */
    static native Uuids uuids(long sequence);

    static native long next(long sequence);

    static native long reserve(long sequence, long count);

    /** This and the next two return 0 if they would have to wait and may not. */
    static native long tryNext(long sequence);

    static native long tryReserve(long sequence, long count);

    static native long finish(long sequence, long added, long end, boolean mayWait);

    /** The calling native thread's own bytes. They are good for as long as that thread lives. */
    static native ByteBuffer textOfThisThread();

    /** Writes the next text to those bytes, and returns its length. */
    static native int nextTextOfThisThread(long sequence);

    /** Returns null if it would have to wait. */
    static native byte[] tryNextText(long sequence);

    /** Returns 0 if it would have to wait and may not. */
    static native long nextInShard(long sequence, int shard, int shards, boolean mayWait);

    static native byte[] nextTextInShard(long sequence, int shard, int shards);

    static native long nextOn(long sequence, byte[] date);

    static native byte[] nextTextOn(long sequence, byte[] date);

    static native void fill(long sequence, long[] ids);

    static native byte[] decode(long sequence, long id);

    static native byte[] decodeText(long sequence, byte[] text);

    static native byte[] describe(long sequence);

    static native long reserveUpTo(long sequence, long most, long[] count);

    static native void advance(long sequence, long floor);

    static native byte[] version();

    /**
     * Throws for a failed call. C passes the message in: it belongs to an OS thread, and a virtual thread
     * could move to another before Java asked for it.
     */
    private static void fail(int status, byte[] message) {
        throw new IdgenException(Status.of(status), Utf8.decode(message));
    }
}
