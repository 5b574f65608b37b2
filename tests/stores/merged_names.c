/* Preloaded, it makes the local disk find a file by other spellings of its name, as APFS does. It keeps
 * the first spelling. $IGNORED has "case" (of ASCII), "accents" (the two encodings of e-acute), or both. */
#define _GNU_SOURCE
#include <ctype.h>
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))
#define RESOLVED(path) resolve(path, (char[PATH_MAX]){0})
#define FOLDED(name) fold(name, (char[PATH_MAX]){0})

static int ignores(const char *what) { return strstr(getenv("IGNORED"), what) != NULL; }

static const char *fold(const char *name, char *folded) {
    char *end = folded;
    for (; *name; name++) {
        *end++ = ignores("case") ? (char)tolower((unsigned char)*name) : *name;
        if (ignores("accents") && end[-1] == 'e' && !strncmp(name + 1, "\u0301", 2)) {
            end = stpcpy(end - 1, "\u00e9"), name += 2;
        }
    }
    return folded;
}

/* Spells each part of an absolute path as the disk has it. */
static const char *resolve(const char *path, char *resolved) {
    char parts[PATH_MAX], *rest;
    if (*path != '/' || !path[1]) return path;
    snprintf(parts, sizeof parts, "%s", path);
    for (char *part = strtok_r(parts, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
        DIR *folder = REAL(opendir)(strcat(resolved, "/"));
        struct dirent *entry = NULL;
        while (folder && (entry = readdir(folder)) && strcmp(FOLDED(entry->d_name), FOLDED(part))) continue;
        strcat(resolved, entry ? entry->d_name : part);
        if (folder) closedir(folder);
    }
    return resolved;
}

DIR *opendir(const char *path) { return REAL(opendir)(RESOLVED(path)); }

int mkdir(const char *path, mode_t mode) { return REAL(mkdir)(RESOLVED(path), mode); }

int rmdir(const char *path) { return REAL(rmdir)(RESOLVED(path)); }

/* A real file system finds the name and renames in one step. Without the lock, two spellings could both be made. */
int rename(const char *from, const char *to) {
    int lock = open(getenv("LD_PRELOAD"), O_RDONLY);
    if (flock(lock, LOCK_EX)) abort();
    int result = REAL(rename)(RESOLVED(from), RESOLVED(to));
    close(lock);
    return result;
}

int statx(int folder, const char *path, int flags, unsigned mask, struct statx *status) {
    return REAL(statx)(folder, RESOLVED(path), flags, mask, status);
}

int open64(const char *path, int flags, ...) {
    va_list more;
    va_start(more, flags);
    int mode = flags & O_CREAT ? va_arg(more, int) : 0;
    va_end(more);
    return REAL(open64)(RESOLVED(path), flags, mode);
}
