/* Preloaded, it gives Linux habits of macOS, as Apple's sources have them. $LIKE_MACOS names the habits. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static int has(const char *habit) { return strstr(getenv("LIKE_MACOS"), habit) != NULL; }

/* As if each child were given the ID of an ancestor that has ended. */
pid_t getpid(void) { return has("reused_pid") ? 4242 : REAL(getpid)(); }

int fstat(int file, struct stat *status) {
    int outcome = REAL(fstat)(file, status);
    if (has("no_socket_inodes") && outcome == 0 && S_ISSOCK(status->st_mode)) status->st_dev = status->st_ino = 0;
    return outcome;
}

/* As if the server had always answered and hung up already. */
int setsockopt(int socket, int level, int name, const void *value, socklen_t length) {
    struct sockaddr_storage peer;
    socklen_t room = sizeof peer;
    if (has("no_late_options") && getpeername(socket, (struct sockaddr *)&peer, &room) == 0) return errno = EINVAL, -1;
    return REAL(setsockopt)(socket, level, name, value, length);
}

int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
    if (has("crashing_resolver")) abort();
    return REAL(getaddrinfo)(host, service, hints, found);
}
