"""The client processes, each replaced when the nemesis kills it."""

import itertools
import os
import random
import signal
import subprocess
import threading
import time
from collections import Counter

from support.common import TARGET
from support.hosts import clean_up_after_faketime, under_faketime

from . import history

PROGRAM = TARGET / "soak" / "client"
# Few slots and counts, so that restarts come back to slots in use, and two clients in one would collide.
KINDS = """
    [strict] order=strict
    [time] kind=time bits=41,6,5 tick=50ms runway=10s
    [scrambled] kind=scrambled key=0123456789abcdef
    [hourly] format={date:%y%m%d%H}{n:10} reset=hour
"""
# The clients' clocks differ by up to twice this many seconds, and reach a full hour soon after the start.
SKEW = 2


class ClientFailed(Exception):
    """A client crashed, hung, or got a status that no fault excuses."""


class Clients:
    """Keeps one process running for each config, with its history in a new folder under `folder`.

    With `strict`, a client fails on any failed call, even an UNAVAILABLE one, unless other nodes overtook its lease.
    """

    def __init__(self, configs, folder, seed, strict=False):
        self.configs, self._folder, self._seed, self._strict = configs, folder, seed, strict
        self._clock_offset = (-time.time() - 2 * SKEW) % 3600
        self._numbers = itertools.count()
        self._lock = threading.Lock()
        self._of_the_dead = Counter()
        self._running = [self._start(config) for config in configs]

    def replace(self, slot):
        """kill -9, then a new process."""
        with self._lock:
            process, folder = self._running[slot]
            _kill(process)
            _require_status(process, folder, -signal.SIGKILL)
            self._of_the_dead += history.tally(folder)
            self._running[slot] = self._start(self.configs[slot])

    def require_alive(self):
        with self._lock:
            for process, folder in self._running:
                _require_status(process, folder, None)

    def tally(self):
        with self._lock:
            return sum((history.tally(folder) for _, folder in self._running), self._of_the_dead)

    def see_every_store_up(self, since):
        """Whether each client has said so in statistics that it wrote after the time `since`."""
        with self._lock:
            return all(history.sees_every_store_up(folder, since) for _, folder in self._running)

    def finish(self, timeout=60):
        """Has every thread take a new lease of every sequence, and its process exit."""
        for process, _ in self._running:
            process.stdin.close()
        for process, folder in self._running:
            try:
                process.wait(timeout)
            except subprocess.TimeoutExpired:
                raise ClientFailed(f"{folder.name} had not recovered {timeout} s after the last fault") from None
            _require_status(process, folder, 0)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process, _ in self._running:
            _kill(process)

    def _start(self, config):
        number = next(self._numbers)
        folder = self._folder / f"client{number:04}"
        folder.mkdir()
        seed = (self._seed + number) % 2**32
        # Each client differs from the last in settings that are free to change.
        config += KINDS.replace("{n:10}", f"{{n:{10 - number % 2}}}") + f"[share] increment=3 offset={number % 3}"
        clock = under_faketime(FAKETIME=f"{self._clock_offset + random.Random(seed).uniform(-SKEW, SKEW):+.3f}")
        with open(folder / "output", "w") as output:
            command = [PROGRAM, config, folder, str(seed), *["strict"] * self._strict]
            pipes = {"stdin": subprocess.PIPE, "stdout": output, "stderr": output}
            return subprocess.Popen(command, env=os.environ | clock, **pipes), folder


def _kill(process):
    process.kill()
    process.wait()
    process.stdin.close()
    clean_up_after_faketime(process.pid)


def _require_status(process, folder, status):
    output = (folder / "output").read_text()
    if process.poll() != status or output:
        raise ClientFailed(f"{folder.name} has status {process.returncode} and printed {output!r}")
