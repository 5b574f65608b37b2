"""Draws before and after a fork, and prints what it ran on."""

import os
import platform
import sys

import idgen

with idgen.Generator("file:ids step=100 timeout=60s") as ids:
    orders = ids.sequence("orders")
    first = orders.next()
    if os.fork() == 0:
        os._exit(0 if orders.next() > 100 else 1)
    print(first, os.wait()[1], orders.next(), "idgen._draw" in sys.modules)
print(platform.machine(), os.confstr("CS_GNU_LIBC_VERSION"), "{}.{}".format(*sys.version_info))
