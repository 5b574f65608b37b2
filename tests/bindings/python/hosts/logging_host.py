"""Draws through an outage, and prints the levels of the lines that the logger gets. The argument says where it runs."""

import os
import sys

place = sys.argv[1]
if place == "a sub-interpreter":
    import _testcapi

    sys.exit(_testcapi.run_in_subinterp("import sys; sys.argv = ['', 'here']; import logging_host"))

import logging
import time

import idgen
from steps import reach

generator = idgen.Generator()
if "worker" in place and os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
if "gevent" in place:
    import gevent.monkey

    gevent.monkey.patch_all()

levels = []


class Collector(logging.Handler):
    def emit(self, record):
        assert "gevent" not in place or gevent.get_hub().main_hub
        levels.append(record.levelname)


def wait_for_lines(count):
    while len(levels) < count:
        orders.try_next()
        time.sleep(0.002)


logging.basicConfig(level=logging.INFO, handlers=[Collector()])
orders = generator.sequence("orders")
orders.next()
reach("has drawn")
wait_for_lines(1)
reach("has logged")
wait_for_lines(2)
print(*levels, flush=True)
