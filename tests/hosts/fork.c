/* Forks while threads draw and refills are under way.
 *
 * Usage: fork CONFIG FORKS. CONFIG must not set step or max_step. Each child, and a grandchild of
 * every fourth, drains three segments through handles made before the fork. Exits 0 and prints
 * "CHILDREN IDS" if there was no duplicate, hang or failed call, in the parent either. */
#include "host.h"

#include <sys/mman.h>
#include <sys/wait.h>

#define STEP 10
#define MOST_IDS (INT64_C(1) << 30)

static struct shared {
    atomic_long children, ids;
    atomic_uchar seen[MOST_IDS / 8];
} *shared;

static idgen_t *g;
static idgen_seq_t *sequence;
static idgen_cursor_t *inherited_cursor;
static int64_t first_id;
static atomic_int stop, events;

static void record(int64_t id) {
    int64_t index = id - first_id;
    REQUIRE(index > 0 && index < MOST_IDS);
    int duplicate = atomic_fetch_or(&shared->seen[index / 8], 1 << index % 8) & 1 << index % 8;
    REQUIRE(!duplicate);
    shared->ids++;
}

static void draw(int way, idgen_cursor_t *cursor) {
    int64_t id;
    OK(way == 0 ? idgen_cursor_next(cursor, &id) : way == 1 ? idgen_seq_next(sequence, &id) : idgen_next(g, "forked", &id));
    record(id);
}

/* Besides drawing, keeps the locks of the registry and of the statistics busy. */
static void *keep_drawing(void *way) {
    idgen_cursor_t *cursor;
    OK(idgen_cursor_new(sequence, &cursor));
    for (int round = 0; !stop; round++) {
        idgen_seq_t *other;
        char *stats, name[32];
        draw((int)(intptr_t)way, cursor);
        snprintf(name, sizeof name, "other-%d", round % 2000);
        OK(idgen_sequence(g, name, &other));
        if (round % 16 == 0) {
            OK(idgen_stats(g, &stats));
            idgen_string_free(stats);
        }
    }
    idgen_cursor_free(cursor);
    return NULL;
}

static void count_event(const idgen_event *event, void *user) {
    (void)event, (void)user;
    events++;
}

static void await_child(void) {
    int status;
    REQUIRE(wait(&status) > 0);
    REQUIRE(WIFEXITED(status) && WEXITSTATUS(status) == 0);
}

static void start_child(int number, int depth) {
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child > 0) return;
    alarm(120);
    shared->children++;
    events = 0;
    for (int i = 0; i < 3 * STEP; i++) {
        draw((i + number) % 3, inherited_cursor);
        if (i == STEP && depth == 0 && number % 4 == 0) {
            start_child(number + 1, 1);
            await_child();
        }
    }
    REQUIRE(events > 0);
    idgen_seq_t *fresh;
    OK(idgen_sequence(g, "made in the child", &fresh));
    /* Freeing is where a child would end the parent's connections. */
    if (number % 2) {
        idgen_cursor_free(inherited_cursor);
        idgen_free(g);
    }
    if (number % 3) _exit(0);
    exit(0);
}

int main(int argc, char **argv) {
    REQUIRE(argc == 3);
    char *config, *stats;
    REQUIRE(asprintf(&config, "%s step=%d max_step=%d%s", argv[1], STEP, STEP, strstr(argv[1], "timeout=") ? "" : " timeout=60s") > 0);
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(shared != MAP_FAILED);
    OK(idgen_init(config, &g));
    OK(idgen_set_listener(g, count_event, NULL));
    OK(idgen_sequence(g, "forked", &sequence));
    OK(idgen_cursor_new(sequence, &inherited_cursor));
    OK(idgen_seq_next(sequence, &first_id));

    pthread_t threads[3];
    for (intptr_t way = 0; way < 3; way++) REQUIRE(pthread_create(&threads[way], NULL, keep_drawing, (void *)way) == 0);
    int forks = atoi(argv[2]), at_once = forks < 4 ? forks : 4;
    for (int number = 0; number < forks; number++) {
        if (number >= at_once) await_child();
        draw(0, inherited_cursor);
        start_child(number, 0);
    }
    while (at_once--) await_child();
    stop = 1;
    for (int way = 0; way < 3; way++) pthread_join(threads[way], NULL);

    OK(idgen_stats(g, &stats));
    REQUIRE(strstr(stats, "\"lease_failures\":0,") && strstr(stats, "\"store_failures\":0,"));
    printf("%ld %ld\n", shared->children, shared->ids);
    return 0;
}
