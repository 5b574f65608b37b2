/* The least that a shared sequence can cost through JNI: one call and one atomic add. */
#include <stdatomic.h>
#include <stdint.h>

static _Alignas(128) atomic_int_fast64_t counter;

int64_t Java_bench_Throughput_atomicAdd(void *env, void *caller) {
    (void)env, (void)caller;
    return atomic_fetch_add_explicit(&counter, 1, memory_order_relaxed);
}
