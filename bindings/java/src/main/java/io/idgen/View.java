package io.idgen;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Draws on the library's own words, by the rules of {@code idgen_view_v1} in {@code idgen.h}. Java holds no IDs, so
 * order, statistics, discard and close need nothing from it. The words are good while the {@link Generator} is
 * reachable.
 *
 * <p>The loads are plain, so that the compiler checks a buffer once for all of them. The atomic write that follows
 * keeps them before it, and keeps a later draw from reusing them.
 */
record View(ByteBuffer counter, ByteBuffer tickEndsMs, ByteBuffer last, long lastCount) {
    /** The offsets in {@code idgen_counter_v1}. */
    private static final int END = 0, LIMIT = 8, NEXT = 136;

    private static final VarHandle WORD = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
    private static final ByteBuffer PROCESS = Native.process();
    private static final long FIRST_PROCESS = (long) WORD.getVolatile(PROCESS, 0);

    /** A host that embeds the JVM may fork. A child makes a call for each draw, and uses no view and no block. */
    static boolean isUsable() {
        return (long) WORD.get(PROCESS, 0) == FIRST_PROCESS;
    }

    /** Returns 0 if the draw would have to wait and may not. The ID is {@code base + place * increment}. */
    static long count(ByteBuffer counter, long base, long increment, Sequence sequence, boolean mayWait) {
        long limit = (long) WORD.get(counter, LIMIT);
        long end = (long) WORD.get(counter, END);
        long place = (long) WORD.getAndAdd(counter, NEXT, 1L);
        // The words are unsigned, so adds past the last ID of all are negative here.
        if (place <= 0 || place > limit) {
            return sequence.finish(place, end, mayWait);
        }
        // The next draw's add must wait for this result, and two sites are by far the most usual.
        return base + (increment == 2 ? place + place : place * increment);
    }

    /** Returns 0 if the library has to draw: the tick is over or full, or another thread came first. */
    long countWithinTick() {
        long now = System.currentTimeMillis();
        long before = (long) WORD.get(last, 0);
        boolean hasRoom = (before & lastCount) != lastCount && now >= 0 && now < (long) WORD.get(tickEndsMs, 0);
        return hasRoom && WORD.compareAndSet(last, 0, before, before + 1) ? before + 1 : 0;
    }
}
