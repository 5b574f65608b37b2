"""Makes the library's blocking calls on behalf of those who must not block: the main thread, event loops, greenlets.

Each is a real blocking call on a thread of its own, so it keeps its place in the library's queue and its `timeout`.
"""

import os
import sys
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import TypeVar

from . import _gevent

T = TypeVar("T")

_async_draws: dict[Hashable, Future[int]] = {}
# A forked child lacks the threads that would finish the parent's draws.
os.register_at_fork(after_in_child=_async_draws.clear)


def in_background(work: Callable[[], T]) -> Future[T]:
    """Runs `work` on a new daemon thread. A pool could hold up the interpreter's exit, or queue it behind others."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            # After gevent's monkey-patching this thread is only a greenlet, which must not block.
            outcome.set_result(_gevent.call_yielding(work) if _gevent.can_yield() else work())
        except BaseException as error:  # noqa: BLE001 (whoever waits raises it)
            outcome.set_exception(error)

    _gevent.note_main_hub()
    threading.Thread(target=run, name="idgen-wait", daemon=True).start()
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


async def draw_async(key: Hashable, try_draw: Callable[[], int | None], draw: Callable[[], int]) -> int:
    """Waits for an ID of the sequence that `key` stands for.

    One task waits in `draw`. The others share its failure or draw from its lease, so that an outage costs one thread
    and not one for each task.
    """
    import asyncio  # Slow to import, and loaded already wherever this runs.

    while (drawn := try_draw()) is None:
        under_way = _async_draws.get(key)
        if under_way is None or under_way.done():
            own = _async_draws[key] = in_background(draw)
            own.add_done_callback(lambda _: _async_draws.pop(key, None))
            return await asyncio.wrap_future(own)
        await asyncio.wrap_future(under_way)
    return drawn
