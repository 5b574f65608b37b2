/* Preloaded where mounts cannot be made: refuses to load a library from the folders in $NOEXEC_FOLDERS. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

void *dlopen(const char *file, int flags) {
    void *(*real_dlopen)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
    for (const char *folder = getenv("NOEXEC_FOLDERS"); file && folder && *folder;) {
        size_t length = strcspn(folder, ":");
        if (strncmp(file, folder, length) == 0) return real_dlopen("/noexec", flags);
        folder += length + (folder[length] == ':');
    }
    return real_dlopen(file, flags);
}
