/*
 * Draws from Redis with a MySQL ledger, by handle, in bulk and through a cursor.
 * docs/stores.md says how to start both servers. Then:
 *
 *   export IDGEN_CONFIG='store=redis://127.0.0.1:6379 ledger=mysql://app:secret@127.0.0.1:3306/ids'
 *   make target/examples/redis_mysql && target/examples/redis_mysql
 */
#include <idgen.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void check(idgen_status status) {
    if (status != IDGEN_OK) {
        fprintf(stderr, "idgen: %s\n", idgen_last_error());
        exit(status);
    }
}

int main(void) {
    idgen_t *g;
    idgen_seq_t *orders;
    idgen_cursor_t *cursor;
    int64_t id;
    char *stats;

    check(idgen_init(NULL, &g)); /* NULL reads $IDGEN_CONFIG */
    check(idgen_sequence(g, "orders", &orders));

    check(idgen_seq_next(orders, &id));
    printf("one: %" PRId64 "\n", id);

    check(idgen_seq_reserve(orders, 500, &id));
    printf("a batch: %" PRId64 " to %" PRId64 "\n", id, id + 499);

    check(idgen_cursor_new(orders, &cursor));
    for (int i = 0; i < 1000000; i++) check(idgen_cursor_next(cursor, &id));
    printf("a million more, the last: %" PRId64 "\n", id);
    idgen_cursor_free(cursor);

    check(idgen_stats(g, &stats));
    puts(stats);
    idgen_string_free(stats);
    idgen_free(g);
    return 0;
}
