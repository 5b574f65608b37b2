"""Gives plain counters a kind while they are in use, and while the other lanes do their harm."""

import contextlib
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from support.hosts import Failure, Shell
from support.load import once_available

from .nemesis import Lane

FORMAT = "format={date:%y%m%d}{n:9}"
# For each kind, the section of the plain counter and then its own. Only the reset can print the plain counter's texts.
KINDS = {
    "reset": (FORMAT, f"{FORMAT} reset=day"),
    "scrambled": ("", "kind=scrambled key=0123456789abcdef start=1000000000"),
    "time": ("", "kind=time"),
}
SECTIONS = " ".join(f"[to-{kind}-*] {keys}" for kind, (_, keys) in KINDS.items())
LEASING = "step=5 max_step=5 runway=0s"


class TakeoverFailed(Exception):
    """A text came twice, or a plain counter was not shut out."""


def lane(routes: list[str]) -> Lane:
    """`routes` are configs without sections. Each fault takes a name that nothing has used."""
    numbers = itertools.count()

    def fault_of(kind):
        def take_over(dice):
            _take_over(f"to-{kind}-{next(numbers)}", *KINDS[kind], routes, dice)

        take_over.__name__ = f"to_{kind}"
        return take_over

    return Lane(1.5, [fault_of(kind) for kind in KINDS])


def _take_over(name, plain_keys, kind_keys, routes, dice):
    drawn, is_over = [], threading.Event()
    with ThreadPoolExecutor(2 * len(routes) + 1) as threads, contextlib.ExitStack() as hosts:
        hosts.callback(is_over.set)

        def start(route, keys):
            return hosts.enter_context(once_available(Shell, f"{route} {LEASING} [{name}] {keys}"))

        def draw(host):
            drawn.append(once_available(host.next_text, name))

        def draw_until_refused(host):
            while not is_over.wait(0.002):
                try:
                    drawn.append(host.next_text(name))
                except Failure as failure:
                    if failure.status == "CONFIG":
                        return
                    if failure.status != "UNAVAILABLE":
                        raise

        plain = [start(route, plain_keys) for route in dice.sample(routes, 2)]
        doomed, *heirs = (start(dice.choice(routes), kind_keys) for _ in range(3))
        if dice.random() < 0.7:
            draw(plain[0])
        plain_draws = [threads.submit(draw_until_refused, host) for host in plain]

        # The first node of the kind dies at some step of its first lease, or just after it.
        threads.submit(draw, doomed)
        time.sleep(dice.uniform(0, 0.1) * dice.random())
        doomed.process.kill()
        time.sleep(dice.uniform(0, 0.1))
        list(threads.map(lambda host: [draw(host) for _ in range(20)], heirs))
        try:
            for draws in plain_draws:
                draws.result(timeout=60)
        except TimeoutError:
            raise TakeoverFailed(f"a plain counter still draws from {name}") from None
    if repeated := sorted(text for text in set(drawn) if drawn.count(text) > 1):
        raise TakeoverFailed(f"{name} issued {repeated[0]} twice")
