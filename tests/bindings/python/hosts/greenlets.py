"""Plays the scene that its first argument names under gevent. The second says when to monkey-patch."""

import logging
import os
import sys

import gevent
from gevent import monkey
from steps import reach

scene, patching = sys.argv[1:]
if patching == "first":
    monkey.patch_all()

import idgen

generator = idgen.Generator()
logging.basicConfig(level=logging.DEBUG, filename="log", format="%(name)s %(message)s")
generator.set_listener(idgen.log_events())

if patching == "in a forked worker":
    # The order of `gunicorn --preload --worker-class gevent`.
    if os.fork():
        sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
    monkey.patch_all()
    gevent.reinit()


def waiting():
    return sum(sequence["waiting"] for sequence in generator.stats()["sequences"])


def wait_for_a_stalled_store():
    """More greenlets wait than gevent's pool has threads. The main one waits too, and one gives up."""
    orders = generator.sequence("orders")
    reach("is open")
    calls = [orders.next, lambda: generator.next("orders"), lambda: orders.reserve(1)[0]] * 4
    calls += [lambda: orders.take(1)[0], lambda: int(orders.next_text()), lambda: int(generator.next_text("orders"))]
    quitter, *drawers = [gevent.spawn(call) for call in [orders.next, *calls]]

    def run_on():
        while waiting() < 17:
            gevent.sleep(0.001)
        quitter.kill()
        reach("runs on")

    gevent.spawn(run_on)
    print(len({orders.next(), *(drawer.get() for drawer in drawers)}))
    try:
        orders.advance(-1)
    except idgen.InvalidError:
        print("refused")


def log_from_everywhere():
    def draw():
        for _ in range(50):
            logging.getLogger("app").debug("%d", generator.next("orders"))
            gevent.sleep(0)

    gevent.joinall([gevent.spawn(draw) for _ in range(20)], raise_error=True)


def run_asyncio_tasks():
    import asyncio

    async def main():
        return await asyncio.gather(*(generator.next_async("orders") for _ in range(100)))

    print(sorted(asyncio.run(main())) == list(range(1, 101)))


def replace_a_running_listener():
    steps = []

    def listener(event):
        steps.append("entered")
        gevent.sleep(0.2)
        steps.append("returned")

    generator.set_listener(listener)
    generator.next("orders")
    generator.set_listener(None)
    heard = len(steps)
    generator.next("users")
    print(steps.count("entered") == steps.count("returned") == heard / 2 > 0)


globals()[scene]()
generator.close()
