"""The client processes, each replaced when the nemesis kills it."""

import itertools
import signal
import subprocess
import threading
from collections import Counter

from support.common import TARGET

from . import history

PROGRAM = TARGET / "soak" / "client"


class ClientFailed(Exception):
    """A client crashed, hung, or got a status that no fault excuses."""


class Clients:
    """Keeps one process running for each config, with its history in a new folder under `folder`.

    With `strict`, a client fails on any failed call, even an UNAVAILABLE one.
    """

    def __init__(self, configs, folder, seed, strict=False):
        self.configs, self._folder, self._seed, self._strict = configs, folder, seed, strict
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
        with open(folder / "output", "w") as output:
            command = [PROGRAM, config, folder, str((self._seed + number) % 2**32), *["strict"] * self._strict]
            return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=output), folder


def _kill(process):
    process.kill()
    process.wait()
    process.stdin.close()


def _require_status(process, folder, status):
    output = (folder / "output").read_text()
    if process.poll() != status or output:
        raise ClientFailed(f"{folder.name} has status {process.returncode} and printed {output!r}")
