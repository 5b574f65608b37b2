/* Usage: stress CONFIG THREADS IDS_EACH ROUNDS FILE. The threads start together, draw from one
 * name, and check that their IDs rise. Prints a line and reads one before each round but the
 * first; at the end writes every ID to FILE and prints the statistics. Any failed call exits 1. */
#include "host.h"

static idgen_t *g;
static pthread_barrier_t together;
static long each, rounds;

static void *draw(void *room) {
    int64_t *ids = room;
    for (long i = 0; i < each; i++) {
        if (i % (each / rounds) == 0) {
            if (pthread_barrier_wait(&together) && i > 0) REQUIRE(dprintf(1, "round\n") > 0 && getchar() == '\n');
            pthread_barrier_wait(&together);
        }
        OK(idgen_next(g, "orders", &ids[i]));
        REQUIRE(i == 0 || ids[i] > ids[i - 1]);
    }
    return NULL;
}

int main(int argc, char **argv) {
    REQUIRE(argc == 6);
    long count = atol(argv[2]);
    each = atol(argv[3]), rounds = atol(argv[4]);
    int64_t *ids = calloc(count * each, sizeof *ids);
    pthread_t *threads = calloc(count, sizeof *threads);
    OK(idgen_init(argv[1], &g));
    pthread_barrier_init(&together, NULL, count);
    for (long t = 0; t < count; t++) REQUIRE(pthread_create(&threads[t], NULL, draw, ids + t * each) == 0);
    for (long t = 0; t < count; t++) pthread_join(threads[t], NULL);

    char *stats;
    FILE *file = fopen(argv[5], "wb");
    REQUIRE(file && fwrite(ids, sizeof *ids * each, count, file) == (size_t)count && fclose(file) == 0);
    OK(idgen_stats(g, &stats));
    puts(stats);
    idgen_string_free(stats);
    idgen_free(g);
    free(threads);
    free(ids);
    return 0;
}
