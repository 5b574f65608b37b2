"""The one way to wait for another thread, as a thread, a greenlet or an asyncio task.

It shares no lock, so a signal handler or a finalizer may run at any point, and a fork leaves nothing held.
"""

import contextlib
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from . import _gevent, _threads

if TYPE_CHECKING:
    import asyncio

T = TypeVar("T")

# On Windows, Ctrl-C does not interrupt a wait for a lock.
_SIGNAL_CHECK_SECONDS = 0.1 if sys.platform == "win32" else -1


class Outcome(Generic[T]):
    """A value that any thread sets, and that any number of callers wait for. The first value counts."""

    def __init__(self) -> None:
        self._values: list[T] = []
        self._wakers: deque[Callable[[], object]] = deque()

    def set(self, value: T) -> None:
        self._values.append(value)
        self._wake()

    def wait(self) -> T:
        """Lets signal handlers and other greenlets run."""
        if _gevent.can_yield():
            _gevent.yield_until(self._when_set)
        else:
            held = _gevent.os_lock()
            held.acquire()
            self._when_set(held.release)
            while not held.acquire(timeout=_SIGNAL_CHECK_SECONDS):
                pass
        return self._values[0]

    async def wait_async(self) -> T:
        import asyncio  # Slow to import, and loaded already wherever this runs.

        loop = asyncio.get_running_loop()
        inbox, woken = _inboxes.get(loop) or _inboxes.setdefault(loop, _Inbox()), loop.create_future()
        self._when_set(lambda: inbox.put(woken))
        await woken
        return self._values[0]

    def _when_set(self, wake: Callable[[], object]) -> None:
        self._wakers.append(wake)
        if self._values:
            self._wake()

    def _wake(self) -> None:
        with contextlib.suppress(IndexError):
            while True:
                self._wakers.popleft()()


class _Inbox:
    """Wakes an event loop once for many tasks. Each wake gives up the GIL, which a busy loop then keeps for 5 ms."""

    def __init__(self) -> None:
        self._futures: deque[asyncio.Future[None]] = deque()
        self._is_due = False

    def put(self, future: "asyncio.Future[None]") -> None:
        if future.cancelled():
            return
        self._futures.append(future)
        if not self._is_due:
            self._is_due = True
            try:
                future.get_loop().call_soon_threadsafe(self._deliver)
            except RuntimeError:
                # The loop is closed. Its futures would keep it in `_inboxes`.
                self._is_due = False
                self._futures.clear()

    def _deliver(self) -> None:
        self._is_due = False
        while self._futures:
            if not (future := self._futures.popleft()).done():
                future.set_result(None)


_inboxes: weakref.WeakKeyDictionary[Any, _Inbox] = weakref.WeakKeyDictionary()


def may_block() -> bool:
    """Whether this thread may sit in a C call. Greenlets could not run meanwhile, nor could the main thread's signals."""
    return not _gevent.can_yield() and threading.get_ident() != threading.main_thread().ident


def interruptibly(work: Callable[[], T]) -> T:
    """Makes a blocking call that the library's queue does not offer, on a thread of its own if this one may not block.

    If a signal handler raises, `work` still runs to its end, and its result is dropped.
    """
    outcome: Outcome[list[BaseException]] = Outcome()
    results: list[T] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:  # noqa: BLE001 (the caller raises it)
            outcome.set([error])
        else:
            outcome.set([])

    if sys.is_finalizing() or may_block() or not _threads.start(run):
        return work()
    if errors := outcome.wait():
        raise errors.pop()
    return results.pop()
