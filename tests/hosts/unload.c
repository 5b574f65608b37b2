/* Usage: unload LIBRARY CONFIG free|leak. Loads the library, draws and unloads it, 200 times. */
#include "host.h"

#include <dirent.h>
#include <dlfcn.h>

#define FIND(library, function) ((__typeof__(&function))dlsym(library, #function))

static int entries(const char *path) {
    int count = -2;
    DIR *folder = opendir(path);
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

int main(int argc, char **argv) {
    REQUIRE(argc == 4);
    int frees = !strcmp(argv[3], "free"), descriptors = entries("/proc/self/fd");
    int64_t last = 0, id;
    for (int round = 0; round < 200; round++) {
        idgen_t *g;
        void *library = dlopen(argv[1], RTLD_NOW);
        REQUIRE(library && FIND(library, idgen_init)(argv[2], &g) == IDGEN_OK);
        for (int i = 0; i < 30; i++, last = id) REQUIRE(FIND(library, idgen_next)(g, "a", &id) == IDGEN_OK && id > last);
        if (frees) FIND(library, idgen_free)(g);
        REQUIRE(dlclose(library) == 0);
    }
    /* A thread that was in the store at the time ends a moment later. */
    alarm(30);
    while (frees && (entries("/proc/self/task") > 1 || entries("/proc/self/fd") > descriptors)) usleep(1000);
    return 0;
}
