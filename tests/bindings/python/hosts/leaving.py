"""Leaves main during a stalled refill, with a listener set. The argument says what else is going on."""

import atexit
import sys
import threading
import time

from steps import draw_until_mid_refill, reach

way = sys.argv[1]
kept = []


def listen(event):
    pass


if way == "listener set by a later exit handler":
    atexit.register(lambda: kept[0].set_listener(listen))

import idgen


class Lingerer:
    """Keeps the interpreter half shut down while the test lets the refill end."""

    def __del__(self, reach=reach, sleep=time.sleep):
        reach("is finalizing")
        sleep(0.2)  # The right outcome is that nothing happens, so there is no condition to wait for.


def draw_for_ever(orders):
    for _ in orders:
        pass


def main():
    generator = idgen.Generator()
    generator.set_listener(listen)
    orders = generator.sequence("orders")
    draw_until_mid_refill(generator, orders)
    if way != "collected":
        kept.append(generator)
    if way == "closed":
        generator.close()
    if way == "a daemon thread waits":
        threading.Thread(target=draw_for_ever, args=(orders,), daemon=True).start()
        while not generator.stats()["sequences"][0]["waiting"]:
            time.sleep(0.001)


main()
if "--linger" in sys.argv:
    sys.lingerer = Lingerer()
