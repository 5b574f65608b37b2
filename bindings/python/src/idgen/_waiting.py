"""Makes the library's blocking calls on behalf of those who must not block: the main thread, event loops, greenlets.

Each is a real blocking call on a thread of its own, so it keeps its place in the library's queue and its `timeout`.
"""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from . import _gevent

T = TypeVar("T")


def start_thread(run: Callable[[], object]) -> None:
    """Starts a new daemon thread. A pool could hold up the interpreter's exit, or queue `run` behind others."""
    _gevent.note_main_hub()
    threading.Thread(target=run, name="idgen-wait", daemon=True).start()


def call_blocking(work: Callable[[], T]) -> T:
    """For a thread from `start_thread`, which after gevent's monkey-patching is only a greenlet and must not block."""
    return _gevent.call_yielding(work) if _gevent.can_yield() else work()


def in_background(work: Callable[[], T]) -> Future[T]:
    """Runs `work` on a thread of its own."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(call_blocking(work))
        except BaseException as error:  # noqa: BLE001 (whoever waits raises it)
            outcome.set_exception(error)

    start_thread(run)
    return outcome


def interruptibly(work: Callable[[], T]) -> T:
    """Runs `work` so that other greenlets, and signal handlers, which only the main thread runs, need not wait for it.

    If a handler raises, `work` still runs to its end, and its result is dropped.
    """
    if sys.is_finalizing():
        return work()
    _gevent.note_main_hub()
    if _gevent.can_yield():
        return _gevent.call_yielding(work)
    if threading.get_ident() != threading.main_thread().ident:
        return work()
    try:
        outcome = in_background(work)
    except RuntimeError:
        # No thread can be started: the interpreter is exiting, or the process is at its limit.
        return work()
    return outcome.result()
