/* Times the kinds of sequence, in interleaved rounds. */
#include "bench.h"

#include <stdatomic.h>

int32_t floor_clock(void *last, int64_t *id);
int32_t peer_uuid7(char *text);

/* A burst borrows 49 ms of the future, which the pause between rounds pays back. */
enum { ROUNDS = 31, BURST = 200000, PAUSE_US = 120000, STRICT_THREADS = 64, STRICT_ROUNDS = 7 };
enum way {
    CLOCK_FLOOR, TIME, PLAIN, SHARE, SHARD, RESET_NUMBER, RESET_TEXT, BASE32, UUID7, PEER_UUID7, SCRAMBLED, SCRAMBLED_8,
    WAYS
};

static const struct {
    const char *title, *name, *keys;
} ways[WAYS] = {
    {"floor: a clock read and a CAS", "unused", ""},
    {"kind=time, in a burst", "time", "kind=time"},
    {"a plain counter", "plain", ""},
    {"increment=2", "share", "increment=2"},
    {"a counter, for shard 5/16", "shard", ""},
    {"reset=day, as a number", "number", "format={date:%y%m%d}{n:12} reset=day"},
    {"text: reset=day", "text", "format=ORD-{date:%Y%m%d}-{n:12} reset=day zone=Asia/Shanghai"},
    {"text: {n:base32}", "base32", "format={n:base32}"},
    {"text: {uuid7}", "uuid", "kind=time format={uuid7}"},
    {"text: the uuid crate's now_v7", "peer", ""},
    {"scrambled, 63 bits", "wide", "kind=scrambled key=0123456789abcdef"},
    {"scrambled, 8 digits", "narrow", "kind=scrambled key=0123456789abcdef start=10000000 max_id=99999999"},
};

static idgen_t *open_on_mariadb(void) {
    char config[2000];
    REQUIRE(getenv("IDGEN_TEST_MARIADB"));
    int length = snprintf(config, sizeof config, "store=%s [strict] order=strict", getenv("IDGEN_TEST_MARIADB"));
    for (enum way way = 0; way < WAYS; way++)
        length += snprintf(config + length, sizeof config - length, " [%s] %s", ways[way].name, ways[way].keys);
    idgen_t *g;
    OK(idgen_init(config, &g));
    return g;
}

static idgen_seq_t *sequence(idgen_t *g, const char *name) {
    idgen_seq_t *s;
    OK(idgen_sequence(g, name, &s));
    return s;
}

static double ns_per_id(enum way way, idgen_seq_t *s) {
    static int64_t last;
    int64_t id;
    char text[IDGEN_MAX_TEXT];
    int calls = way >= SCRAMBLED ? BURST / 20 : BURST;
    double began = now_ns();
    if (way == CLOCK_FLOOR)
        for (int i = 0; i < calls; i++) OK(floor_clock(&last, &id));
    else if (way == PEER_UUID7)
        for (int i = 0; i < calls; i++) OK(peer_uuid7(text));
    else if (way == SHARD)
        for (int i = 0; i < calls; i++) OK(idgen_seq_next_in_shard(s, 5, 16, &id));
    else if (way >= RESET_TEXT && way <= UUID7)
        for (int i = 0; i < calls; i++) OK(idgen_seq_next_text(s, text, sizeof text));
    else
        for (int i = 0; i < calls; i++) OK(idgen_seq_next(s, &id));
    return (now_ns() - began) / calls;
}

static void time_single_draws(idgen_t *g) {
    double ns[WAYS][ROUNDS], ratios[WAYS][ROUNDS];
    for (int round = -3; round < ROUNDS; round++) {
        usleep(PAUSE_US);
        ns_per_id(CLOCK_FLOOR, NULL); /* Wakes the processor up. */
        for (enum way way = 0; way < WAYS; way++) {
            double time = ns_per_id(way, sequence(g, ways[way].name));
            if (round >= 0) ns[way][round] = time, ratios[way][round] = time / ns[CLOCK_FLOOR][round];
        }
    }
    printf("%-30s %9s %8s\n", "draw", "ns per ID", "x floor");
    for (enum way way = 0; way < WAYS; way++)
        printf("%-30s %9.1f %8.2f\n", ways[way].title, median(ns[way], ROUNDS), median(ratios[way], ROUNDS));
}

static void time_a_sustained_burst(idgen_seq_t *s) {
    enum { USES_UP_THE_BORROWED_SECOND = 12000000, MEASURED = 20480000 };
    int64_t id;
    for (int i = 0; i < USES_UP_THE_BORROWED_SECOND; i++) OK(idgen_seq_next(s, &id));
    double began = now_ns();
    for (int i = 0; i < MEASURED; i++) OK(idgen_seq_next(s, &id));
    printf("kind=time, sustained: %.0f IDs a second\n", MEASURED / (now_ns() - began) * 1e9);
}

static atomic_long drawn;
static atomic_bool is_over;

static void *draw_until_over(void *s) {
    for (int64_t id; !is_over; drawn++) OK(idgen_seq_next(s, &id));
    return NULL;
}

static double draws_a_second(idgen_seq_t **sequences, int count) {
    pthread_t threads[STRICT_THREADS];
    is_over = 0;
    for (int t = 0; t < count; t++) REQUIRE(pthread_create(&threads[t], NULL, draw_until_over, sequences[t]) == 0);
    usleep(200000);
    double began = now_ns(), before = drawn;
    usleep(500000);
    double rate = (drawn - before) / (now_ns() - began) * 1e9;
    is_over = 1;
    for (int t = 0; t < count; t++) pthread_join(threads[t], NULL);
    return rate;
}

/* A thread that has a generator to itself shares no claim, and so makes one for each draw. */
static void time_strict_order(idgen_t *g) {
    idgen_t *own[STRICT_THREADS];
    idgen_seq_t *shared[STRICT_THREADS], *apart[STRICT_THREADS];
    for (int t = 0; t < STRICT_THREADS; t++)
        shared[t] = sequence(g, "strict"), apart[t] = sequence(own[t] = open_on_mariadb(), "strict");
    double together[STRICT_ROUNDS], alone[STRICT_ROUNDS], each[STRICT_ROUNDS], to_alone[STRICT_ROUNDS], to_each[STRICT_ROUNDS];
    for (int round = 0; round < STRICT_ROUNDS; round++) {
        alone[round] = draws_a_second(shared, 1);
        together[round] = draws_a_second(shared, STRICT_THREADS);
        each[round] = draws_a_second(apart, STRICT_THREADS);
        to_alone[round] = together[round] / alone[round], to_each[round] = together[round] / each[round];
    }
    printf("order=strict, 64 threads of one generator: %.0f draws a second\n", median(together, STRICT_ROUNDS));
    printf("  %.1f times one thread (%.0f)\n", median(to_alone, STRICT_ROUNDS), median(alone, STRICT_ROUNDS));
    printf("  %.1f times 64 threads that each make their own claims (%.0f)\n", median(to_each, STRICT_ROUNDS), median(each, STRICT_ROUNDS));
    for (int t = 0; t < STRICT_THREADS; t++) idgen_free(own[t]);
}

int main(void) {
    idgen_t *g = open_on_mariadb();
    time_single_draws(g);
    time_a_sustained_burst(sequence(g, "time"));
    time_strict_order(g);
    idgen_free(g);
    return 0;
}
