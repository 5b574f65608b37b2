/* What the C benchmarks share. Include it first. */
#include "../../tests/hosts/host.h"

#include <time.h>

static inline double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static inline int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline double median(double *values, int count) {
    qsort(values, count, sizeof *values, by_value);
    return values[count / 2];
}

static inline idgen_t *open_on_test_servers(void) {
    idgen_t *g;
    char *config;
    REQUIRE(getenv("IDGEN_TEST_REDIS") && getenv("IDGEN_TEST_MARIADB"));
    REQUIRE(asprintf(&config, "store=%s ledger=%s", getenv("IDGEN_TEST_REDIS"), getenv("IDGEN_TEST_MARIADB")) > 0);
    OK(idgen_init(config, &g));
    free(config);
    return g;
}
