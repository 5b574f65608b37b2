/* Usage: load LIBRARY... Loads each with every symbol resolved, and prints the process's mappings. */
#include <dlfcn.h>
#include <stdio.h>

/* The MySQL plugin takes this from its server. */
void my_message_sql(void) {}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (!dlopen(argv[i], RTLD_NOW)) return fprintf(stderr, "%s\n", dlerror()), 1;
    }
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int byte; (byte = getc(maps)) != EOF;) putchar(byte);
    return 0;
}
