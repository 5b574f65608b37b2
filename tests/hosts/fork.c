/* Forks while threads draw and refills are under way.
 *
 * Usage: fork CONFIG FORKS [KEYS]. CONFIG must not set step or max_step; KEYS are the sequence's own.
 * Each child, and a grandchild of every fourth, drains three segments through handles made before the
 * fork. Exits 0 and prints "CHILDREN IDS" if there was no duplicate, hang or failed call, in the
 * parent either. */
#include "host.h"

#include <sys/mman.h>
#include <sys/wait.h>

#define STEP 10
#define TABLE_BITS 22
#define TABLE_SIZE (1 << TABLE_BITS)

static struct shared {
    atomic_long children, ids;
    /* A hash table of the IDs seen, 64 neighbours to an entry. A block of 0 is a free entry. */
    struct {
        _Atomic uint64_t block, bits;
    } seen[TABLE_SIZE];
} *shared;

static idgen_t *g;
static idgen_seq_t *sequence;
static idgen_cursor_t *inherited_cursor;
static atomic_int stop, events;

static void record(int64_t id) {
    REQUIRE(id > 0);
    uint64_t block = id / 64 + 1, bit = UINT64_C(1) << id % 64;
    uint64_t place = block * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TABLE_BITS);
    for (int tries = 0;; tries++, place = (place + 1) % TABLE_SIZE) {
        uint64_t found = 0;
        REQUIRE(tries < TABLE_SIZE);
        if (atomic_compare_exchange_strong(&shared->seen[place].block, &found, block) || found == block) break;
    }
    uint64_t duplicate = atomic_fetch_or(&shared->seen[place].bits, bit) & bit;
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
    REQUIRE(argc == 3 || argc == 4);
    char *config, *stats;
    const char *timeout = strstr(argv[1], "timeout=") ? "" : "timeout=60s", *keys = argc == 4 ? argv[3] : "";
    REQUIRE(asprintf(&config, "%s step=%d max_step=%d %s [forked] %s", argv[1], STEP, STEP, timeout, keys) > 0);
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(shared != MAP_FAILED);
    OK(idgen_init(config, &g));
    OK(idgen_set_listener(g, count_event, NULL));
    OK(idgen_sequence(g, "forked", &sequence));
    OK(idgen_cursor_new(sequence, &inherited_cursor));
    draw(1, NULL);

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
