// Preloaded into a host: the name lookup whose number is $HUNG_LOOKUP, counting from 1, never returns.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <netdb.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
    static atomic_int lookups;
    if (++lookups == atoi(getenv("HUNG_LOOKUP"))) {
        for (;;) pause();
    }
    __typeof__(getaddrinfo) *real = dlsym(RTLD_NEXT, "getaddrinfo");
    return real(host, service, hints, found);
}
