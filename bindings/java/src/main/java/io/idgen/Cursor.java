package io.idgen;

import java.util.function.LongSupplier;

/**
 * Counts through private blocks of a sequence's IDs, with one native call per block. Its IDs increase,
 * but interleave with other threads' in any order. {@link Generator#discard}, {@link Sequence#advance}
 * and {@link Generator#close} void the block that it holds. It needs no closing.
 *
 * <p>Give each thread its own. A shared cursor still never repeats an ID, but is slow and leaves gaps.
 */
public final class Cursor implements LongSupplier {
    /** Blocks double from 1 up to this, so that a cursor that is soon dropped wastes few IDs. */
    private static final long LARGEST_BLOCK = 16_384;

    private static final Block NO_BLOCK = new Block(null, 0, 1);

    /** Only the thread that took a block counts through it, so a race for the cursor cannot repeat an ID. */
    private static final class Block {
        final Thread owner;
        final long size;
        final long end;
        long last;

        Block(Thread owner, long first, long size) {
            this.owner = owner;
            this.size = size;
            this.end = first + (size - 1);
            this.last = first;
        }
    }

    private final Sequence sequence;
    private volatile Block block = NO_BLOCK;

    Cursor(Sequence sequence) {
        this.sequence = sequence;
    }

    /** {@return the next ID} Waits only when the sequence's buffers are empty. */
    public long next() {
        Block held = block;
        if (held.owner != Thread.currentThread()) {
            return takeBlock(1);
        }
        return held.last < held.end ? ++held.last : takeBlock(Math.min(2 * held.size, LARGEST_BLOCK));
    }

    /** The same as {@link #next()}. */
    @Override
    public long getAsLong() {
        return next();
    }

    void voidBlock() {
        block = NO_BLOCK;
    }

    private long takeBlock(long most) {
        long epoch = sequence.epoch();
        var size = new long[1];
        long first = sequence.reserveUpTo(most, size);
        block = new Block(Thread.currentThread(), first, size[0]);
        if (epoch != sequence.epoch()) {
            voidBlock();
        }
        return first;
    }
}
