package io.idgen;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A platform thread's place for the text of a draw. Making a Java array from C would take longer than the draw.
 *
 * <p>The thread keeps only the buffer, since an object of this package would keep its class loader alive.
 */
record Scratch(ByteBuffer bytes) {
    /** {@code IDGEN_MAX_TEXT}. The buffer's own address is kept behind the text. */
    private static final int MAX_TEXT = 128;

    private static final ThreadLocal<ByteBuffer> BUFFERS = ThreadLocal.withInitial(() -> {
        var bytes = ByteBuffer.allocateDirect(MAX_TEXT + Long.BYTES).order(ByteOrder.nativeOrder());
        return bytes.putLong(MAX_TEXT, Native.address(bytes));
    });

    static Scratch ofThisThread() {
        return new Scratch(BUFFERS.get());
    }

    long address() {
        return bytes.getLong(MAX_TEXT);
    }

    String text(int length) {
        var copy = new byte[length];
        bytes.get(0, copy);
        return new String(copy, UTF_8);
    }
}
