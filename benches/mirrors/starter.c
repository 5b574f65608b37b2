/* starter CONFIG: prints an empty line, and waits for its input to end. Then it opens a generator,
 * draws once, and prints the ID and the monotonic clock's seconds. */
#include <err.h>
#include <idgen.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

int main(int argc, char **argv) {
    if (argc != 2) errx(2, "usage: starter CONFIG");
    puts("");
    fflush(stdout);
    getchar();

    idgen_t *generator;
    int64_t id;
    struct timespec now;
    if (idgen_init(argv[1], &generator) || idgen_next(generator, "orders", &id)) errx(1, "%s", idgen_last_error());
    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("%" PRId64 " %.6f\n", id, now.tv_sec + now.tv_nsec / 1e9);
    idgen_free(generator);
    return 0;
}
