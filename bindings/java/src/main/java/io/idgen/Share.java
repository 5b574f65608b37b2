package io.idgen;

import java.nio.ByteBuffer;

/** The words of a counter with an {@code increment}, as {@code idgen_share_v1} in {@code idgen.h} has them. */
record Share(ByteBuffer places, long first, long increment) {}
