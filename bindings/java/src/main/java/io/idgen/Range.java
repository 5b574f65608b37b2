package io.idgen;

/**
 * Contiguous IDs.
 *
 * @param first the lowest of them
 * @param count how many they are; at least 1
 */
public record Range(long first, long count) {
    /** {@return the highest of them} */
    public long last() {
        return first + (count - 1);
    }
}
