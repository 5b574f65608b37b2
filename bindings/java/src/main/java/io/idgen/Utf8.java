package io.idgen;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Objects;

/** Text crosses to C as bytes: JNI's own strings are modified UTF-8, in which an emoji is another name. */
final class Utf8 {
    private Utf8() {}

    /** Returns {@code text} as a C string, or fails with {@code refusal} if that would change it. */
    static byte[] encode(String text, String what, Status refusal) {
        Objects.requireNonNull(text, what);
        for (int index = 0; index < text.length(); index = text.offsetByCodePoints(index, 1)) {
            int character = text.codePointAt(index);
            if (character == 0 || Character.getType(character) == Character.SURROGATE) {
                String fault = character == 0 ? "a NUL character" : "a lone surrogate";
                throw new IdgenException(refusal, "the " + what + " has " + fault + " at index " + index);
            }
        }
        return (text + '\0').getBytes(UTF_8);
    }

    static String decode(byte[] bytes) {
        return new String(bytes, UTF_8);
    }
}
