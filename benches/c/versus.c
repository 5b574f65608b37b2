/* Usage: versus OLD_LIBRARY NEW_LIBRARY CONFIG. Times the draws of two builds in turns, in one process. */
#include "bench.h"

#include <dlfcn.h>

enum { ROUNDS = 101, CALLS = 1000000, WAYS = 5 };
static const char *const titles[WAYS] = {"idgen_seq_next", "idgen_next", "idgen_next, NULL name", "idgen_next, 33-byte name", "idgen_cursor_next"};
static const char *const names[WAYS] = {NULL, "orders", NULL, "billing.eu-west.invoice_line_item", NULL};

struct build {
    __typeof__(idgen_next) *next;
    __typeof__(idgen_seq_next) *seq_next;
    __typeof__(idgen_cursor_next) *cursor_next;
    idgen_t *g;
    idgen_seq_t *sequence;
    idgen_cursor_t *cursor;
};

#define FIND(name) ((__typeof__(name) *)dlsym(library, #name))

static struct build load(const char *path, const char *config) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
    REQUIRE(library);
    struct build build = {.next = FIND(idgen_next), .seq_next = FIND(idgen_seq_next), .cursor_next = FIND(idgen_cursor_next)};
    REQUIRE(FIND(idgen_init)(config, &build.g) == IDGEN_OK);
    REQUIRE(FIND(idgen_sequence)(build.g, "orders", &build.sequence) == IDGEN_OK);
    REQUIRE(FIND(idgen_cursor_new)(build.sequence, &build.cursor) == IDGEN_OK);
    return build;
}

static double ns_per_id(struct build build, int way) {
    int64_t id;
    double began = now_ns();
    if (way == 0)
        for (int i = 0; i < CALLS; i++) REQUIRE(build.seq_next(build.sequence, &id) == IDGEN_OK);
    else if (way == WAYS - 1)
        for (int i = 0; i < CALLS; i++) REQUIRE(build.cursor_next(build.cursor, &id) == IDGEN_OK);
    else
        for (int i = 0; i < CALLS; i++) REQUIRE(build.next(build.g, names[way], &id) == IDGEN_OK);
    return (now_ns() - began) / CALLS;
}

int main(int argc, char **argv) {
    REQUIRE(argc == 4);
    struct build old = load(argv[1], argv[3]), new = load(argv[2], argv[3]);
    printf("%-26s %7s %7s %10s\n", "call", "old, ns", "new, ns", "new / old");
    for (int way = 0; way < WAYS; way++) {
        double old_ns[ROUNDS], new_ns[ROUNDS], ratios[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            old_ns[round] = ns_per_id(old, way), new_ns[round] = ns_per_id(new, way);
            ratios[round] = new_ns[round] / old_ns[round];
        }
        printf("%-26s %7.2f %7.2f %10.2f\n", titles[way], median(old_ns, ROUNDS), median(new_ns, ROUNDS), median(ratios, ROUNDS));
    }
    return 0;
}
