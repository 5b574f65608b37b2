/* Draws a few IDs from a local folder. Run it again, and it goes on above them. */
#include <idgen.h>
#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv) {
    idgen_t *g = NULL;
    idgen_status status = idgen_init(argc > 1 ? argv[1] : "file:./ids", &g);
    for (int i = 0; i < 5 && status == IDGEN_OK; i++) {
        int64_t id;
        status = idgen_next(g, "orders", &id);
        if (status == IDGEN_OK) printf("%" PRId64 "\n", id);
    }
    if (status != IDGEN_OK) fprintf(stderr, "idgen: %s\n", idgen_last_error());
    idgen_free(g);
    return status;
}
