"""Carries out faults. Each lane has a thread of its own, so that faults of different lanes overlap."""

import contextlib
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass


@dataclass(frozen=True)
class Lane:
    """Faults that happen one at a time, `pause` seconds apart on average.

    A fault is a named function. It takes a `random.Random`, and leaves everything healthy when it returns.
    The faults of a lane that is `exclusive` overlap with those of no other.
    """

    pause: float
    faults: list
    exclusive: bool = False


class Nemesis:
    """Runs `lanes`, a dict by name, inside `with`. The seed fixes each lane's faults, lengths and pauses."""

    def __init__(self, lanes, seed, log):
        self._lanes, self._seed, self._log = lanes, seed, log
        self._done = {_label(name, fault): 0 for name, lane in lanes.items() for fault in lane.faults}
        self._stopping = threading.Event()
        self._at_work = {name: threading.Lock() for name in lanes}
        self._turnstile = threading.Lock()
        self._threads = ThreadPoolExecutor(len(lanes))

    def faults(self):
        """How many of each kind have been carried out. Raises what went wrong in a lane."""
        for lane in self._running:
            if lane.done():
                lane.result()
        return Counter(self._done)

    def __enter__(self):
        self._began = time.monotonic()
        self._running = [self._threads.submit(self._run, name, lane) for name, lane in self._lanes.items()]
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._threads.shutdown()
        self.faults()

    def _run(self, name, lane):
        dice = random.Random(f"{self._seed} {name}")
        while True:
            for fault in dice.sample(lane.faults, len(lane.faults)):
                if self._stopping.wait(lane.pause * dice.uniform(0.2, 1.8)):
                    return
                with self._turn_of(name):
                    self._log.write(f"{time.monotonic() - self._began:.3f} {_label(name, fault)}\n")
                    fault(dice)
                self._done[_label(name, fault)] += 1

    @contextlib.contextmanager
    def _turn_of(self, name):
        with contextlib.ExitStack() as held:
            with self._turnstile:
                for lane in self._lanes if self._lanes[name].exclusive else [name]:
                    held.enter_context(self._at_work[lane])
            yield


def _label(lane_name, fault):
    return f"{lane_name}.{fault.__name__}"
