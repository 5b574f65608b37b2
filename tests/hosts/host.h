/* What the C test hosts share. Include it first. */
#define _GNU_SOURCE
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "idgen.h"

#define REQUIRE(holds)                                                       \
    do {                                                                     \
        if (!(holds)) {                                                      \
            dprintf(2, "%s:%d: not true: %s\n", __FILE__, __LINE__, #holds); \
            _exit(1);                                                        \
        }                                                                    \
    } while (0)

#define EXPECT(wanted, call)                                                                               \
    do {                                                                                                   \
        idgen_status got = (call);                                                                         \
        if (got != (wanted)) {                                                                             \
            dprintf(2, "%s:%d: %s gave %d: %s\n", __FILE__, __LINE__, #call, (int)got, idgen_last_error()); \
            _exit(1);                                                                                      \
        }                                                                                                  \
    } while (0)

#define OK(call) EXPECT(IDGEN_OK, call)
