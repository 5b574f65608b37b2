/* Preloaded, it makes the local disk act as other file systems do. $FOLDER_FAULTS names the faults. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static int has(const char *fault) {
    const char *faults = getenv("FOLDER_FAULTS");
    return faults && strstr(faults, fault);
}

static int fail(int number) {
    errno = number;
    return -1;
}

/* Makes the file that `variable` names, if it is set, and waits until the test has removed it. */
static void pause_at(const char *variable) {
    const char *gate = getenv(variable);
    if (!gate) return;
    close(open(gate, O_CREAT | O_WRONLY, 0600));
    while (access(gate, F_OK) == 0) usleep(1000);
}

int rename(const char *from, const char *to) {
    static int calls;
    int is_first = calls++ == 0;
    if (has("no_rename")) return fail(EPERM);
    if (has("stale_once") && is_first) return fail(ESTALE);
    if (is_first) pause_at("PAUSE_BEFORE_RENAME");
    if (REAL(rename)(from, to)) return fail(has("xfs") && errno == ENOTEMPTY ? EEXIST : errno);
    if (is_first) pause_at("PAUSE_AFTER_RENAME");
    return 0;
}

/* The first listing that has a name starting with $MISS_ONCE leaves it out, as if it were being renamed. */
struct dirent64 *readdir64(DIR *folder) {
    static int has_missed;
    const char *name = getenv("MISS_ONCE");
    struct dirent64 *entry = REAL(readdir64)(folder);
    if (!entry || !name || has_missed || strncmp(entry->d_name, name, strlen(name))) return entry;
    has_missed = 1;
    return REAL(readdir64)(folder);
}

int fsync(int file) {
    struct stat status;
    if (has("no_folder_sync") && fstat(file, &status) == 0 && S_ISDIR(status.st_mode)) return fail(EINVAL);
    return REAL(fsync)(file);
}

int chmod(const char *path, mode_t mode) { return has("no_modes") ? fail(EPERM) : REAL(chmod)(path, mode); }

int fchmod(int file, mode_t mode) { return has("no_modes") ? fail(EPERM) : REAL(fchmod)(file, mode); }

int chown(const char *path, uid_t user, gid_t group) {
    return has("no_modes") ? fail(EPERM) : REAL(chown)(path, user, group);
}

int statfs(const char *path, struct statfs *status) {
    int outcome = REAL(statfs)(path, status);
    if (has("nfs")) status->f_type = 0x6969;
    return outcome;
}
