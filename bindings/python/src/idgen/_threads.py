"""The package's own threads, and what forks, sub-interpreters and the interpreter's exit mean for them."""

import atexit
import ctypes
import sys
from _thread import LockType
from collections.abc import Callable
from functools import partial
from operator import methodcaller
from typing import Generic, TypeVar

from . import _gevent, _native

T = TypeVar("T")


class PerProcess(Generic[T]):
    """A value that a forked child makes anew. It needs no fork hook, which some servers never run."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._values: dict[int, T] = {}

    def get(self) -> T:
        process = _native.process()[0]
        if process not in self._values:
            self._values.setdefault(process, self._make())
        return self._values[process]


def is_subinterpreter() -> bool:
    try:
        current, main = (ctypes.pythonapi[f"PyInterpreterState_{which}"] for which in ("Get", "Main"))
    except AttributeError:
        return False
    current.restype = main.restype = ctypes.c_void_p
    return bool(current() != main())


# For each thread, a lock that is held until it has ended.
_running = PerProcess(set[LockType])
_is_exiting = False


def start(run: Callable[[], object]) -> LockType | None:
    """Runs `run`, which must not raise, on a real thread, also under gevent. The result is for `join`.

    None if there is no thread to be had: the interpreter is exiting, or the process is at its limit.
    """
    if _is_exiting or sys.is_finalizing():
        return None
    running, held, work = _running.get(), _gevent.os_lock(), [run]
    held.acquire()
    # A sub-interpreter that ends before one of its threads aborts the process. Only C code runs after `run`, so the
    # thread keeps the GIL from `release` until it is gone.
    steps = [lambda: work.pop()(), held.release, partial(running.discard, held)]
    running.add(held)
    try:
        _gevent.unpatched("start_new_thread")(list, (map(methodcaller("__call__"), steps),))
    except RuntimeError:
        running.discard(held)
        return None
    return held


def join(thread: LockType) -> None:
    with thread:
        pass


@atexit.register
def _stop_starting() -> None:
    """Other modules' hooks were registered later, so they have run by now, and have ended the threads that they can."""
    global _is_exiting
    _is_exiting = True
    # What is left waits for a store, for at most `timeout`. The main interpreter may leave such a thread behind.
    if is_subinterpreter():
        for thread in _running.get().copy():
            join(thread)
