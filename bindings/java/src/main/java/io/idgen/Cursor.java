package io.idgen;

import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongSupplier;

/**
 * Counts through private blocks of a sequence's IDs, with one native call per block. Its IDs increase,
 * but interleave with other threads' in any order. {@link Generator#discard}, {@link Sequence#advance}
 * and {@link Generator#close} make it drop the block that it holds. It needs no closing. On a sequence whose
 * IDs are not contiguous, or that has {@code order=strict}, each block is one ID.
 *
 * <p>Give each thread its own. Blocks are for the first thread that draws: any other drops the block
 * and gets a plain draw, so a shared cursor is slower and leaves gaps, but never repeats an ID.
 */
public final class Cursor implements LongSupplier {
    /**
     * Blocks double from 1 up to this, so that a cursor that is soon dropped wastes few IDs. With larger ones, taking
     * a block is too rare for the JIT to compile, and takes many microseconds.
     */
    private static final long LARGEST_BLOCK = 1024;

    /**
     * The owning thread while the block may be used, and null once it has been dropped. One field says both,
     * so that a draw needs only one volatile load.
     */
    private volatile Thread blockUser;

    // Only the owner touches last, end and size. The padding keeps other threads' cursors off their cache line.
    private long pad0, pad1, pad2, pad3, pad4, pad5, pad6;
    private long last, end;
    private long pad7, pad8, pad9, pad10, pad11, pad12, pad13;

    /** The size of the last block, which the library writes. */
    private final long[] size = new long[1];

    private final AtomicReference<Thread> owner = new AtomicReference<>();
    private final Sequence sequence;

    Cursor(Sequence sequence) {
        this.sequence = sequence;
    }

    /** {@return the next ID} Waits only when the sequence's buffers are empty. */
    public long next() {
        return blockUser == Thread.currentThread() && last < end && View.isUsable() ? ++last : takeBlock();
    }

    /** The same as {@link #next()}. */
    @Override
    public long getAsLong() {
        return next();
    }

    void dropBlock() {
        blockUser = null;
    }

    private long takeBlock() {
        if (!View.isUsable()) {
            // This is a forked child, and the block is its parent's.
            return sequence.next();
        }
        Thread caller = Thread.currentThread();
        if (owner.get() != caller && !owner.compareAndSet(null, caller)) {
            // Another thread owns the block. Its remaining IDs are below the one that this thread is about
            // to get, so it is dropped to keep the cursor's IDs increasing.
            dropBlock();
            return sequence.next();
        }
        long generation = sequence.generation();
        last = sequence.reserveUpTo(blockUser == caller ? Math.min(2 * size[0], LARGEST_BLOCK) : 1, size);
        end = last + (size[0] - 1);
        blockUser = caller;
        if (generation != sequence.generation()) {
            // A discard, advance or close came while the block was being taken, so it may be from before that.
            dropBlock();
        }
        return last;
    }
}
