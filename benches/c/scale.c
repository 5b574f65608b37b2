/* Memory, lookup time, threads and connections at 10,000 and 100,000 sequences, and what they cost when idle. */
#include "bench.h"

#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MOST = 100000, WARM_UP = 200, DRAWERS = 4, ROUNDS = 9, IDLE_SECONDS = 10 };

static idgen_t *g;
static char names[MOST][16];
static int made, wanted;

static long status_field(const char *field) {
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status) && strncmp(line, field, strlen(field))) continue;
    fclose(status);
    return atol(line + strlen(field));
}

static int sockets(void) {
    int count = 0;
    struct stat status;
    for (int fd = 3; fd < 1024; fd++) count += fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode);
    return count;
}

static void *draw_new_names(void *offset) {
    int64_t id;
    for (int i = made + (int)(intptr_t)offset; i < wanted; i += DRAWERS) OK(idgen_next(g, names[i], &id));
    return NULL;
}

static void make_sequences(int count) {
    pthread_t drawers[DRAWERS];
    wanted = count;
    for (intptr_t t = 0; t < DRAWERS; t++) REQUIRE(pthread_create(&drawers[t], NULL, draw_new_names, (void *)t) == 0);
    for (int t = 0; t < DRAWERS; t++) pthread_join(drawers[t], NULL);
    made = count;
}

/* Visits each of the first `count` names, out of order, and stays within the first lease. */
static double ns_per_draw(int count) {
    int64_t id;
    double rounds[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double began = now_ns();
        for (long i = 0; i < count * 2; i++) OK(idgen_next(g, names[i * 7919 % count], &id));
        rounds[round] = (now_ns() - began) / count / 2;
    }
    return median(rounds, ROUNDS);
}

static double cpu_ns(void) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec * 1e9 + used.tv_nsec;
}

/* The first seconds after the last draw are left out: they are when sequences are found to be idle. */
static void report_idle_cost(void) {
    sleep(3);
    double began = now_ns(), cpu_before = cpu_ns();
    sleep(IDLE_SECONDS);
    double percent = (cpu_ns() - cpu_before) / (now_ns() - began) * 100;
    printf("idle with %d sequences: %.3f%% of a core, %d connections\n", made, percent, sockets());
}

int main(void) {
    for (int i = 0; i < MOST; i++) snprintf(names[i], sizeof *names, "tenant-%d", i);
    g = open_on_test_servers();
    /* Starts the threads and connections, whose memory is fixed. */
    make_sequences(WARM_UP);
    long before = status_field("RssAnon:");
    printf("%9s %10s %18s %19s %8s %12s\n", "sequences", "bytes each", "ns, over 100 names", "ns, over all names", "threads", "connections");
    for (int count = 10000; count <= MOST; count *= 10) {
        make_sequences(count);
        long bytes = (status_field("RssAnon:") - before) * 1024 / (count - WARM_UP);
        double few = ns_per_draw(100), all = ns_per_draw(count);
        printf("%9d %10ld %18.1f %19.1f %8ld %12d\n", count, bytes, few, all, status_field("Threads:") - 1, sockets());
    }
    report_idle_cost();
    idgen_free(g);
    return 0;
}
