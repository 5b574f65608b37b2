"""Serves the asyncio tasks that wait for a sequence, in order of arrival.

One thread waits for the first task. The others share its failure or draw from its lease, so that an outage costs one
thread and not one for each task. With `order=strict` a draw leaves nothing for the others, and each needs a blocking
call of its own. More threads then join in, because calls that wait together share one claim.

A call that begins after its task has queued gets a whole `timeout` from the library, so the task keeps its own time.
"""

import os
import time
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

from . import _gevent
from ._errors import UnavailableError
from ._handle import Handle
from ._opener import Opener
from ._waiting import call_blocking, start_thread

T = TypeVar("T")

_MOST_THREADS = 32
# Lets a call that began with the task fail first, since the library's error says more about the cause.
_GRACE_SECONDS = 0.05


class _Queue(Generic[T]):
    """The tasks that wait for one sort of draw from one sequence. It is in `_queues` while a thread serves it."""

    def __init__(self, key: Hashable, try_draw: Callable[[], T | None], draw: Callable[[], T]) -> None:
        self._key, self._try_draw, self._draw = key, try_draw, draw
        self.tasks: deque[Future[T]] = deque()
        self._threads = 1

    def serve(self) -> None:
        has_drawn = False
        while task := self._next_task():
            if not task.set_running_or_notify_cancel():
                continue
            try:
                drawn = self._try_draw() if has_drawn else None
                if drawn is None:
                    if has_drawn:
                        self._add_thread()
                    drawn = call_blocking(self._draw)
            except BaseException as error:  # noqa: BLE001 (the tasks raise it)
                self.fail_all(error)
                task.set_exception(error)
            else:
                has_drawn = True
                task.set_result(drawn)

    def fail_all(self, error: BaseException) -> None:
        """Fails the tasks that have no thread yet. Later ones get a new queue."""
        with _lock:
            self._retire()
            failed, self.tasks = self.tasks, deque()
        for task in failed:
            if task.set_running_or_notify_cancel():
                task.set_exception(error)

    def _next_task(self) -> Future[T] | None:
        """None if there is none, and the calling thread must then end."""
        with _lock:
            if self.tasks:
                return self.tasks.popleft()
            self._threads -= 1
            if not self._threads:
                self._retire()
            return None

    def _add_thread(self) -> None:
        with _lock:
            if not self.tasks or self._threads >= _MOST_THREADS:
                return
            self._threads += 1
        try:
            start_thread(self.serve)
        except RuntimeError:
            # The process is at its limit of threads. Those that it has will serve the tasks.
            with _lock:
                self._threads -= 1

    def _retire(self) -> None:
        if _queues.get(self._key) is self:
            del _queues[self._key]


_queues: dict[Hashable, _Queue[Any]] = {}
# Guards `_queues` and each queue's tasks and threads. Nothing waits or yields while it is held.
_lock = _gevent.os_lock()


def _forget_queues() -> None:
    """A forked child lacks the threads that serve the parent's queues, and one of them may have held the lock."""
    global _lock
    _lock = _gevent.os_lock()
    _queues.clear()


os.register_at_fork(after_in_child=_forget_queues)


async def draw_async(opener: Opener, key: Hashable, try_draw: Callable[[], T | None], draw: Callable[[], T]) -> T:
    """A buffered ID, or else one from the blocking call `draw`. Callers with equal keys must make the same draw."""
    if (drawn := try_draw()) is not None:
        return drawn
    if handle := opener.handle:
        return await _wait_in_queue(key, try_draw, draw, handle.timeout)
    began = time.monotonic()
    opened: Handle = await _wait_in_queue(opener, lambda: opener.handle, opener.wait, None)
    return await _wait_in_queue(key, try_draw, draw, opened.timeout, spent=time.monotonic() - began)


async def _wait_in_queue(
    key: Hashable, try_draw: Callable[[], T | None], draw: Callable[[], T], timeout: float | None, spent: float = 0.0
) -> T:
    import asyncio  # Slow to import, and loaded already wherever this runs.

    task: Future[T] = Future()
    new = _Queue(key, try_draw, draw)
    try:
        with _lock:
            queue = _queues.setdefault(key, new)
            queue.tasks.append(task)
        if queue is new:
            start_thread(new.serve)
    except BaseException as error:
        # There is no thread to be had, or Ctrl-C came. A queue that no thread serves would hold later tasks for ever.
        new.fail_all(error)
        raise
    outcome = asyncio.wrap_future(task)
    try:
        # The call for a queue's first task begins at once, so the library keeps its time unless some is spent.
        if (queue is not new or spent) and timeout is not None:
            await asyncio.wait([outcome], timeout=timeout - spent + _GRACE_SECONDS)
            if not task.done():
                raise UnavailableError(
                    f"no lease within {timeout:g}s: the store is too slow to serve this task in time"
                )
        return await outcome
    finally:
        task.cancel()
        outcome.cancel()
