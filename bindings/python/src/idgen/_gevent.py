"""Keeps a gevent program running. gevent is used only if the program has imported it.

All greenlets of a thread stop while that thread is in a blocking C call, so such a call is made on another thread.
Monkey-patching also turns locks, such as logging's, into ones that are unsafe on other threads. So in a patched program
the listener is called in a greenlet of the main thread.
"""

import _thread
import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

# gevent gives a thread only its own hub, so the main thread notes its hub here for the library's threads.
_main_hub: Any = None


def _loaded(module: str, name: str) -> Any:
    """An attribute of a module, or None if the program has not imported the module or is still importing it."""
    return getattr(sys.modules.get(module), name, None)


def is_patched() -> bool:
    is_module_patched = _loaded("gevent.monkey", "is_module_patched")
    return bool(is_module_patched and is_module_patched("threading"))


def _unpatched(name: str) -> Any:
    get_original = _loaded("gevent.monkey", "get_original")
    return get_original("_thread", name) if get_original else getattr(_thread, name)


def start_os_thread(run: Callable[[], object]) -> None:
    """Starts a real thread even in a patched program. It does not hold up the interpreter's exit."""
    _unpatched("start_new_thread")(run, ())


def os_lock() -> _thread.LockType:
    """A lock that real threads may share even in a patched program."""
    lock: _thread.LockType = _unpatched("allocate_lock")()
    return lock


def os_reentrant_lock() -> _thread.RLock:
    """Like `os_lock`, but the thread that holds it may take it again. gevent leaves this class as it is."""
    return _thread.RLock()


def note_main_hub() -> None:
    """In the main thread of a patched program, records gevent's hub, where the listener will run.

    It is called before anything that can lead to an event, since a server may patch after the listener was set.
    """
    global _main_hub
    if is_patched() and _thread.get_native_id() == os.getpid():
        _main_hub = sys.modules["gevent"].get_hub()


def can_yield() -> bool:
    """Whether this thread runs greenlets, and the caller may let them run. The hub's own callbacks may not."""
    # The public get_hub would make a hub in a thread that has no use for one.
    get_hub_if_exists = _loaded("gevent._hub_local", "get_hub_if_exists")
    hub = get_hub_if_exists and get_hub_if_exists()
    return hub is not None and hub is not sys.modules["gevent"].getcurrent()


def call_yielding(work: Callable[[], T]) -> T:
    """Runs `work` on a thread of its own while other greenlets run.

    gevent's pool would not do: ten waiting calls would fill it, and hold up later calls and all name lookups.
    """
    gevent = sys.modules["gevent"]
    hub = gevent.get_hub()
    waiter, finished = gevent.hub.Waiter(), hub.loop.async_()
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:  # noqa: BLE001 (the greenlet raises it)
            errors.append(error)
        finished.send()

    def wake() -> None:
        # Closed here, because the greenlet may be killed while the thread has yet to use the watcher.
        finished.close()
        waiter.switch(None)

    finished.start(wake)
    try:
        start_os_thread(run)
    except RuntimeError:
        # The interpreter is exiting, or the process is at its limit of threads.
        run()
    waiter.get()
    if errors:
        raise errors.pop()
    return results.pop()


class ListenerGreenlets:
    """The calls of one generator's listener in a patched program."""

    def __init__(self) -> None:
        self._running: set[Any] = set()

    def spawn(self, call: Callable[[], object]) -> bool:
        """From any thread, has `call` run in a greenlet of the main thread. False if the program is not patched."""
        loop = getattr(_main_hub, "loop", None)
        if loop is None:
            return False
        loop.run_callback_threadsafe(sys.modules["gevent"].spawn, self._run, call)
        return True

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
