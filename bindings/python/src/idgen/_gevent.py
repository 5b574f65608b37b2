"""Keeps a gevent program running. gevent is used only if the program has imported it.

All greenlets of a thread stop while that thread blocks, so a greenlet waits through its hub. Monkey-patching also turns
locks, such as logging's, into ones that are unsafe on other threads. So in a patched program, logging and the listener
run in greenlets of the main thread.
"""

import _thread
import sys
from collections.abc import Callable
from typing import Any

# gevent gives a thread only its own hub, so the main thread notes its hub here for the other threads.
_main_hub: Any = None


def _loaded(module: str, name: str) -> Any:
    """An attribute of a module, or None if the program has not imported the module or is still importing it."""
    return getattr(sys.modules.get(module), name, None)


def unpatched(name: str) -> Any:
    """A function of `_thread` as it was before any monkey-patching."""
    get_original = _loaded("gevent.monkey", "get_original")
    return get_original("_thread", name) if get_original else getattr(_thread, name)


def os_lock() -> _thread.LockType:
    """A lock that real threads may share even in a patched program."""
    lock: _thread.LockType = unpatched("allocate_lock")()
    return lock


def note_main_hub() -> None:
    """In the main thread of a patched program, records gevent's hub for `spawn_in_main_thread`."""
    global _main_hub
    is_patched = _loaded("gevent.monkey", "is_module_patched")
    if (
        is_patched
        and is_patched("threading")
        and unpatched("get_ident")() == _loaded("gevent.hub", "MAIN_THREAD_IDENT")
    ):
        _main_hub = sys.modules["gevent"].get_hub()


def spawn_in_main_thread(call: Callable[[], object]) -> bool:
    """From any thread, has `call` run in a greenlet of the main thread. False if the program is not patched."""
    loop = getattr(_main_hub, "loop", None)
    if loop is not None:
        loop.run_callback_threadsafe(sys.modules["gevent"].spawn, call)
    return loop is not None


def can_yield() -> bool:
    """Whether this thread runs greenlets, and the caller may let them run. The hub's own callbacks may not."""
    # The public get_hub would make a hub in a thread that has no use for one.
    get_hub_if_exists = _loaded("gevent._hub_local", "get_hub_if_exists")
    hub = get_hub_if_exists and get_hub_if_exists()
    return hub is not None and hub is not sys.modules["gevent"].getcurrent()


def yield_until(when_done: Callable[[Callable[[], object]], None]) -> None:
    """Lets other greenlets run until any thread calls the function that `when_done` is given."""
    gevent = sys.modules["gevent"]
    waiter, finished = gevent.hub.Waiter(), gevent.get_hub().loop.async_()

    def wake() -> None:
        # Closed here, because the greenlet may be killed while the other thread has yet to use the watcher.
        finished.close()
        waiter.switch(None)

    finished.start(wake)
    when_done(finished.send)
    waiter.get()


class ListenerGreenlets:
    """The calls of one generator's listener in a patched program."""

    def __init__(self) -> None:
        self._running: set[Any] = set()

    def spawn(self, call: Callable[[], object]) -> bool:
        return spawn_in_main_thread(lambda: self._run(call))

    def join(self) -> None:
        """Waits for the calls that have begun, unless the caller is one of them."""
        running = self._running.copy()
        if running and can_yield() and sys.modules["gevent"].getcurrent() not in running:
            sys.modules["gevent"].joinall(list(running))

    def _run(self, call: Callable[[], object]) -> None:
        greenlet = sys.modules["gevent"].getcurrent()
        self._running.add(greenlet)
        try:
            call()
        finally:
            self._running.discard(greenlet)
