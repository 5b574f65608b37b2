package io.idgen;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/**
 * Makes the String of a draw, and no other object. Each thread has a place of its own for that. It is made of the JDK's
 * classes alone, so that a thread keeps no class loader alive.
 */
final class Texts {
    /** {@code IDGEN_MAX_TEXT}. */
    private static final int MAX_TEXT = 128;

    private static final ThreadLocal<byte[]> BYTES = ThreadLocal.withInitial(() -> new byte[MAX_TEXT]);

    /** Filling a Java array from C would take half as long as the draw. */
    private static final ThreadLocal<ByteBuffer> NATIVE_BYTES = ThreadLocal.withInitial(Native::textOfThisThread);

    private Texts() {}

    /** Not for a virtual thread, which may move from one native thread to another. */
    static String next(long sequence) {
        ByteBuffer drawn = NATIVE_BYTES.get();
        int length = Native.nextTextOfThisThread(sequence);
        byte[] text = BYTES.get();
        // The JVM copies whole words faster than bytes.
        drawn.get(0, text, 0, length + 7 & ~7);
        return new String(text, 0, length, UTF_8);
    }
}
