package io.idgen;

import java.util.UUID;

/**
 * Turns an ID into its UUID, by the rule of {@code idgen_uuid7_v1} in {@code idgen.h}. A native call would take as long
 * as the draw and this together.
 */
record Uuids(long epochMs, long tickMs, int leasedBits, long seed) {
    private static final long VERSION = 7L << 12, VARIANT = 1L << 63;

    UUID of(long id) {
        // The 74 free bits are 12 in the upper half, and 62 in the lower.
        int spareBits = 74 - leasedBits;
        long leased = id & lowest(leasedBits), random = mix(id ^ seed) & lowest(spareBits);
        long upper = (spareBits >= 62 ? leased << spareBits - 62 : leased >>> 62 - spareBits) | random >>> 62;
        long lower = ((spareBits >= 62 ? 0 : leased << spareBits) | random) & lowest(62);
        return new UUID((epochMs + tickMs * (id >>> leasedBits)) << 16 | VERSION | upper, VARIANT | lower);
    }

    private static long lowest(int bits) {
        return bits >= 64 ? -1 : (1L << bits) - 1;
    }

    private static long mix(long number) {
        number = (number ^ number >>> 30) * 0xbf58476d1ce4e5b9L;
        number = (number ^ number >>> 27) * 0x94d049bb133111ebL;
        return number ^ number >>> 31;
    }
}
