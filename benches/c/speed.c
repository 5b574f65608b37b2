/* Usage: speed JSON_FILE. Times each call beside its floor, in interleaved rounds. */
#include "bench.h"

int32_t floor_shared(void *counter, int64_t *id);
int32_t floor_private(void *counter, int64_t *id);

enum { ROUNDS = 41, CALLS = 2000000 };
enum way { SHARED_FLOOR, HANDLE, NAME, DEFAULT_NAME, LONG_NAME, MOVING_NAME, PRIVATE_FLOOR, CURSOR, WAYS };

static const struct {
    const char *name;
    enum way floor;
} ways[WAYS] = {
    {"shared floor", SHARED_FLOOR},
    {"idgen_seq_next", SHARED_FLOOR},
    {"idgen_next", SHARED_FLOOR},
    {"idgen_next, NULL name", SHARED_FLOOR},
    {"idgen_next, 33-byte name", SHARED_FLOOR},
    {"the same, at new addresses", SHARED_FLOOR},
    {"private floor", PRIVATE_FLOOR},
    {"idgen_cursor_next", PRIVATE_FLOOR},
};

#define LONG "billing.eu-west.invoice_line_item"

/* The library remembers where it has seen a name, but far fewer places than this. */
static char copies[4096][sizeof LONG];
static idgen_t *g;
static idgen_seq_t *orders;
static struct { _Alignas(128) int64_t value; } counter;
static pthread_barrier_t together;
static double ns[WAYS][ROUNDS];
static int threads;
static cpu_set_t allowed;

#define REPEAT(call) for (int i = 0; i < CALLS; i++) OK(call)

static void run(enum way way, idgen_cursor_t *cursor, int64_t *private) {
    int64_t id;
    switch (way) {
    case SHARED_FLOOR: REPEAT(floor_shared(&counter, &id)); break;
    case HANDLE: REPEAT(idgen_seq_next(orders, &id)); break;
    case NAME: REPEAT(idgen_next(g, "orders", &id)); break;
    case DEFAULT_NAME: REPEAT(idgen_next(g, NULL, &id)); break;
    case LONG_NAME: REPEAT(idgen_next(g, LONG, &id)); break;
    case MOVING_NAME: REPEAT(idgen_next(g, copies[i % 4096], &id)); break;
    case PRIVATE_FLOOR: REPEAT(floor_private(private, &id)); break;
    default: REPEAT(idgen_cursor_next(cursor, &id));
    }
}

/* Or the scheduler may run both threads on one core for a whole round. */
static void pin_to_own_core(int nth) {
    cpu_set_t one;
    CPU_ZERO(&one);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && nth-- == 0) CPU_SET(cpu, &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
}

static void *measure(void *first_thread) {
    int64_t private = 0;
    pin_to_own_core(first_thread ? 0 : 1);
    idgen_cursor_t *cursor;
    OK(idgen_cursor_new(orders, &cursor));
    for (int round = -3; round < ROUNDS; round++) {
        for (enum way way = 0; way < WAYS; way++) {
            pthread_barrier_wait(&together);
            double began = now_ns();
            run(way, cursor, &private);
            pthread_barrier_wait(&together);
            if (first_thread && round >= 0) ns[way][round] = (now_ns() - began) / CALLS / threads;
        }
    }
    idgen_cursor_free(cursor);
    return NULL;
}

static void count_leases(void) {
    int64_t id;
    char *stats;
    idgen_t *cold = open_on_test_servers();
    for (int i = 0; i < 100000000; i++) OK(idgen_next(cold, "counted", &id));
    OK(idgen_stats(cold, &stats));
    printf("leases for the first 100 million IDs: %d\n", atoi(strchr(strstr(stats, "\"leases\""), ':') + 1));
    idgen_string_free(stats);
    idgen_free(cold);
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    FILE *json = fopen(argv[1], "w");
    REQUIRE(json && sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    for (int copy = 0; copy < 4096; copy++) strcpy(copies[copy], LONG);
    g = open_on_test_servers();
    OK(idgen_sequence(g, "orders", &orders));
    printf("%-26s %7s %9s %8s\n", "call", "threads", "ns per ID", "x floor");
    for (threads = 1; threads <= 2; threads++) {
        pthread_t second;
        pthread_barrier_init(&together, NULL, threads);
        if (threads == 2) REQUIRE(pthread_create(&second, NULL, measure, NULL) == 0);
        measure(&second);
        if (threads == 2) pthread_join(second, NULL);
        double ratios[WAYS][ROUNDS];
        for (int way = 0; way < WAYS; way++)
            for (int round = 0; round < ROUNDS; round++) ratios[way][round] = ns[way][round] / ns[ways[way].floor][round];
        for (int way = 0; way < WAYS; way++) {
            double time = median(ns[way], ROUNDS), ratio = median(ratios[way], ROUNDS);
            printf("%-26s %7d %9.2f %8.2f\n", ways[way].name, threads, time, ratio);
            fprintf(json, "%c\n{\"name\": \"%s\", \"threads\": %d, \"ns_per_id\": %.3f}", way || threads > 1 ? ',' : '[', ways[way].name, threads, time);
        }
    }
    REQUIRE(fputs("\n]\n", json) >= 0 && fclose(json) == 0);
    idgen_free(g);
    count_leases();
    return 0;
}
