/* For each line of input, prints one line of IDs, drawn in every way that C has. */
#include <idgen.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DRAWS = 200, BATCH = 5 };
static const char NAME[] = "订单😀";

static void check(idgen_status status) {
    if (status == IDGEN_OK) return;
    fprintf(stderr, "%s\n", idgen_last_error());
    exit(1);
}

int main(void) {
    idgen_t *ids;
    idgen_seq_t *orders;
    idgen_cursor_t *cursor;
    check(idgen_init(NULL, &ids));
    check(idgen_sequence(ids, NAME, &orders));
    check(idgen_cursor_new(orders, &cursor));
    while (getchar() != EOF) {
        for (int draw = 0; draw < DRAWS; draw++) {
            int64_t by_name, by_handle, by_cursor, first;
            check(idgen_next(ids, NAME, &by_name));
            check(idgen_seq_next(orders, &by_handle));
            check(idgen_cursor_next(cursor, &by_cursor));
            check(idgen_seq_reserve(orders, BATCH, &first));
            printf("%" PRId64 " %" PRId64 " %" PRId64 " ", by_name, by_handle, by_cursor);
            for (int i = 0; i < BATCH; i++) printf("%" PRId64 " ", first + i);
        }
        putchar('\n');
        fflush(stdout);
    }
    idgen_cursor_free(cursor);
    idgen_free(ids);
    return 0;
}
