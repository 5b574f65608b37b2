/* The least that a call into a shared library can cost, shaped like the calls that it is held against. */
#include <stdatomic.h>
#include <stdint.h>

int32_t floor_shared(void *counter, int64_t *id) {
    *id = atomic_fetch_add_explicit((_Atomic int64_t *)counter, 1, memory_order_relaxed);
    return 0;
}

int32_t floor_private(void *counter, int64_t *id) {
    *id = ++*(int64_t *)counter;
    return 0;
}
