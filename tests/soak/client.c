/*
 * client CONFIG FOLDER SEED [strict]: draws on several threads, in every way, until its input ends.
 * CONFIG has a section for each kind; see clients.py. A strict client takes UNAVAILABLE for a failure,
 * as every client does any other status. It only counts a call whose lease other nodes overtook.
 *
 * Each thread records what it got in FOLDER/N.history. The file is mapped, so kill -9 loses at most
 * the result of one call. history.py has the same layout. FOLDER/stats.json is the latest statistics.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "idgen.h"

enum { PLAIN_THREADS = 4, THREADS = 6, PLAIN_SEQUENCES = 3, STRICT_SEQUENCE = 4, SEQUENCES = 8 };
enum { MOST_RUNS = 1 << 26, RUNS_PER_GROWTH = 1 << 12, FILL_BITS = 6 };
enum method { HANDLE, NAME, TRY, RESERVE, CURSOR, FILL, TEXT };

static const char *const NAMES[SEQUENCES] = {"soak0", "soak1", "soak2", "share", "strict", "time", "scrambled", "hourly"};

/* What a thread draws. The kinds have threads of their own, which take it slowly: their IDs make short
 * runs, and each strict draw is a claim. */
struct task {
    int first_sequence, sequences;
    enum method methods[6];
    int method_count, burst_bits, pause_ms;
};

static const struct task PLAIN = {0, PLAIN_SEQUENCES, {HANDLE, NAME, TRY, RESERVE, CURSOR}, 5, 13, 0};
static const struct task KINDS = {PLAIN_SEQUENCES, SEQUENCES - PLAIN_SEQUENCES, {HANDLE, NAME, TRY, CURSOR, FILL, TEXT}, 6, 8, 60};

/* Consecutive IDs that one thread got. The times are ticks of the process's logical clock. */
struct run {
    int64_t first;
    uint32_t count;
    uint32_t began; /* before the call that gave the first ID */
    uint32_t ended; /* after the call that gave the last; UINT32_MAX until then */
    uint16_t sequence, method;
};

struct history {
    uint64_t runs, ids, refusals;
    struct run run[MOST_RUNS];
};

struct drawer {
    pthread_t thread;
    const struct task *task;
    unsigned seed;
    int file;
    volatile struct history *history; /* volatile, so that stores reach the file at once and in order */
    volatile struct run *open;
    uint32_t last_tick;
    idgen_cursor_t *cursors[SEQUENCES];
};

static idgen_t *generator;
static idgen_seq_t *sequences[SEQUENCES];
static _Atomic uint32_t ticks;
static atomic_bool stopping;
static bool is_strict;

static void require(idgen_status status) {
    if (status != IDGEN_OK) errx(1, "status %d: %s", status, idgen_last_error());
}

/* Ends the open run, if there is one. */
static void tick(struct drawer *drawer) {
    drawer->last_tick = ++ticks;
    if (!drawer->open) return;
    drawer->open->ended = drawer->last_tick;
    drawer->history->ids += drawer->open->count;
    drawer->open = NULL;
}

static void make_room(struct drawer *drawer, uint64_t runs) {
    if (runs > MOST_RUNS) errx(1, "the history is full");
    if (ftruncate(drawer->file, offsetof(struct history, run) + runs * sizeof(struct run))) err(1, "ftruncate");
}

static void record(struct drawer *drawer, int sequence, enum method method, int64_t first, uint32_t count, uint32_t began) {
    if (drawer->open && first == drawer->open->first + drawer->open->count) {
        drawer->open->count += count;
        return;
    }
    uint64_t index = drawer->history->runs;
    tick(drawer);
    if (index % RUNS_PER_GROWTH == 0) make_room(drawer, index + RUNS_PER_GROWTH);
    drawer->open = &drawer->history->run[index];
    *drawer->open = (struct run){first, count, began, UINT32_MAX, sequence, method};
    drawer->history->runs = index + 1;
}

/* Every format of the soak is all digits. */
static idgen_status next_from_text(int sequence, int64_t *id) {
    char text[IDGEN_MAX_TEXT];
    idgen_status status = idgen_seq_next_text(sequences[sequence], text, sizeof text);
    if (status == IDGEN_OK) *id = strtoll(text, NULL, 10);
    return status;
}

static idgen_status call(struct drawer *drawer, int sequence, enum method method, uint32_t count, int64_t *first) {
    switch (method) {
    case HANDLE: return idgen_seq_next(sequences[sequence], first);
    case NAME: return idgen_next(generator, NAMES[sequence], first);
    case TRY: return idgen_seq_try_next(sequences[sequence], first);
    case RESERVE: return idgen_seq_reserve(sequences[sequence], count, first);
    case FILL: return idgen_seq_fill(sequences[sequence], first, count);
    case TEXT: return next_from_text(sequence, first);
    default: return idgen_cursor_next(drawer->cursors[sequence], first);
    }
}

/* From 1 to 2^bits, with small sizes as likely as large ones. */
static uint32_t any_size(struct drawer *drawer, int bits) {
    uint32_t limit = 1u << rand_r(&drawer->seed) % (bits + 1);
    return 1 + rand_r(&drawer->seed) % limit;
}

/* Returns whether every call gave IDs. */
static bool burst(struct drawer *drawer, int sequence, enum method method) {
    uint32_t wanted = any_size(drawer, sequence == STRICT_SEQUENCE ? 1 : drawer->task->burst_bits);
    uint32_t count = method == RESERVE ? any_size(drawer, 10) : method == FILL ? any_size(drawer, FILL_BITS) : 1;
    idgen_status status = IDGEN_OK;
    tick(drawer);
    for (uint32_t got = 0; got < wanted && status == IDGEN_OK; got += count) {
        int64_t firsts[1 << FILL_BITS];
        uint32_t began = drawer->last_tick, runs = method == FILL ? count : 1;
        status = call(drawer, sequence, method, count, firsts);
        for (uint32_t i = 0; i < runs && status == IDGEN_OK; i++)
            record(drawer, sequence, method, firsts[i], method == FILL ? 1 : count, began);
    }
    tick(drawer);
    if (status == IDGEN_UNAVAILABLE && (!is_strict || strstr(idgen_last_error(), "overtook"))) drawer->history->refusals++;
    else if (!(method == TRY && status == IDGEN_WOULD_BLOCK)) require(status);
    return status == IDGEN_OK;
}

static void *draw(void *argument) {
    struct drawer *drawer = argument;
    const struct task *task = drawer->task;
    int first = task->first_sequence, end = first + task->sequences;
    for (int i = first; i < end; i++) require(idgen_cursor_new(sequences[i], &drawer->cursors[i]));
    while (!stopping) {
        int sequence = first + rand_r(&drawer->seed) % task->sequences;
        burst(drawer, sequence, task->methods[rand_r(&drawer->seed) % task->method_count]);
        if (task->pause_ms) poll(NULL, 0, task->pause_ms);
    }
    for (int i = first; i < end; i++) {
        /* The faults are over. A new lease must come, or the soak's wait for this process fails. */
        require(idgen_discard(generator));
        while (!burst(drawer, i, HANDLE)) continue;
        idgen_cursor_free(drawer->cursors[i]);
    }
    return NULL;
}

static void start(struct drawer *drawer, int number, unsigned seed) {
    char name[32];
    snprintf(name, sizeof name, "%d.history", number);
    *drawer = (struct drawer){.seed = seed, .file = open(name, O_RDWR | O_CREAT | O_EXCL, 0644)};
    drawer->task = number < PLAIN_THREADS ? &PLAIN : &KINDS;
    if (drawer->file < 0) err(1, "%s", name);
    make_room(drawer, 0);
    drawer->history = mmap(NULL, sizeof(struct history), PROT_READ | PROT_WRITE, MAP_SHARED, drawer->file, 0);
    if (drawer->history == MAP_FAILED) err(1, "mmap");
    if (pthread_create(&drawer->thread, NULL, draw, drawer)) errx(1, "cannot start a thread");
}

static void save_stats(void) {
    char *json;
    require(idgen_stats(generator, &json));
    FILE *file = fopen("stats.new", "w");
    if (!file || fputs(json, file) < 0 || fclose(file) || rename("stats.new", "stats.json")) err(1, "stats.json");
    idgen_string_free(json);
}

int main(int argc, char **argv) {
    if (argc != 4 && argc != 5) errx(2, "usage: client CONFIG FOLDER SEED [strict]");
    is_strict = argc == 5;
    if (chdir(argv[2])) err(1, "%s", argv[2]);
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};

    idgen_status status;
    while ((status = idgen_init(argv[1], &generator)) == IDGEN_UNAVAILABLE && !is_strict) poll(NULL, 0, 20);
    require(status);
    for (int i = 0; i < SEQUENCES; i++) require(idgen_sequence(generator, NAMES[i], &sequences[i]));

    static struct drawer drawers[THREADS];
    unsigned seed = strtoul(argv[3], NULL, 10);
    for (int i = 0; i < THREADS; i++) start(&drawers[i], i, rand_r(&seed));
    while (poll(&input, 1, 100) == 0) save_stats();
    stopping = true;
    for (int i = 0; i < THREADS; i++) pthread_join(drawers[i].thread, NULL);
    save_stats();
    idgen_free(generator);
    return 0;
}
