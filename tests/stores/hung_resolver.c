/* For LD_PRELOAD. A name lookup that begins while the file $RESOLVER_IS_HUNG exists never returns. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <netdb.h>
#include <stdlib.h>
#include <unistd.h>

int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
    const char *flag = getenv("RESOLVER_IS_HUNG");
    if (flag && access(flag, F_OK) == 0) {
        for (;;) pause();
    }
    __typeof__(&getaddrinfo) real = dlsym(RTLD_NEXT, "getaddrinfo");
    return real(host, service, hints, found);
}
