/* The least that a call into a shared library can cost, shaped like the calls that it is held against. */
#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

int32_t floor_shared(void *counter, int64_t *id) {
    *id = atomic_fetch_add_explicit((_Atomic int64_t *)counter, 1, memory_order_relaxed);
    return 0;
}

int32_t floor_private(void *counter, int64_t *id) {
    *id = ++*(int64_t *)counter;
    return 0;
}

int32_t floor_clock(void *last, int64_t *id) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    int64_t now = (time.tv_sec * 1000 + time.tv_nsec / 1000000) << 12, seen = *(_Atomic int64_t *)last;
    do *id = now > seen ? now : seen + 1;
    while (!atomic_compare_exchange_weak((_Atomic int64_t *)last, &seen, *id));
    return 0;
}
