/* Usage: fork_handler CONFIG. Draws in a fork handler that runs before the library's own. */
#include "host.h"

#include <sys/wait.h>

static idgen_t *g;
static int64_t in_handler;

static void draw_in_child(void) { OK(idgen_next(g, "orders", &in_handler)); }

int main(int argc, char **argv) {
    int64_t id;
    int status;
    REQUIRE(argc == 2 && pthread_atfork(NULL, NULL, draw_in_child) == 0);
    OK(idgen_init(argv[1], &g));
    OK(idgen_next(g, "orders", &id));
    pid_t child = fork();
    OK(idgen_next(g, "orders", &id));
    if (child == 0) {
        REQUIRE(in_handler > 2 && id > in_handler);
        _exit(0);
    }
    REQUIRE(id == 2 && waitpid(child, &status, 0) == child && status == 0);
    return 0;
}
