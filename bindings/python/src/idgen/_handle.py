"""Owns one native generator, and decides when its memory and its listener may go.

`close` frees nothing, so a call that races with it gets an error. The memory goes when the last Python object that
could use it has gone.

A library thread that enters Python after the interpreter has begun to shut down takes the process down. So every
listener is detached at exit, and none is attached after that. Ending a listener enters Python too, to release it, so
each call that may end one holds up the exit.
"""

import atexit
import contextlib
import ctypes
import itertools
import json
import sys
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from . import _gevent, _native, _threads
from ._errors import ClosedError, InvalidError, WouldBlockError
from ._events import Event, Listener, read_event
from ._queue import Answer


class Pointer:
    """A native handle. It turns NULL before its memory is freed."""

    __slots__ = ("argument", "cell")

    def __init__(self, address: int) -> None:
        # ctypes passes the first form fastest, and the C extension reads the second.
        self.argument: Any = ctypes.c_void_p.from_param(address)
        self.cell = ctypes.c_void_p(address)


class InMemory(NamedTuple):
    """Asks for a config's sections on `store=memory:`. `now` is a fixed time, or None for the clock's."""

    now: bytes | None


class Handle:
    """One native generator. Its methods block. Code that uses one of its pointers must keep the Handle alive."""

    def __init__(self, config: bytes | None, in_memory: InMemory | None) -> None:
        opened = ctypes.c_void_p()
        if in_memory:
            _native.check(_native.init_test(config, in_memory.now, None, None, opened))
        else:
            _native.check(_native.init(config, opened))
        self._address = opened.value or 0
        self.pointer = Pointer(self._address)
        # The listeners, by the key that the library has as `user`. They are kept here and not in a global, where a
        # listener that uses its generator would keep it from being collected.
        self.listeners: dict[int, Listener | None] = {}
        self.greenlets = _gevent.ListenerGreenlets()
        self._pointers = {self._address: self.pointer}
        # The generator is not freed at exit, since daemon threads may still be drawing.
        weakref.finalize(self, _free_generator, self._address, self._pointers).atexit = False
        self.timeout: float = json.loads(self.text(_native.stats, self.pointer.argument))["timeout_seconds"]

    def check(self, status: int) -> None:
        if status and self.pointer.argument is None:
            # The generator has been freed. Only a __del__ method that is collected along with it can still call.
            raise ClosedError("the generator has been garbage collected")
        _native.check(status)

    def sequence(self, name: bytes) -> Pointer:
        found = ctypes.c_void_p()
        self.check(_native.sequence(self.pointer.argument, name, found))
        address = found.value or 0
        return self._pointers.setdefault(address, Pointer(address))

    def text(self, function: Callable[..., int], *arguments: object) -> str:
        """Makes a call that stores a new string in its last argument."""
        text = ctypes.c_char_p()
        try:
            self.check(function(*arguments, text))
            return (text.value or b"").decode()
        finally:
            _native.string_free(text)

    def ask(self, function: Callable[..., int], *arguments: object) -> Answer | None:
        """Hands a request to the library. None if its answer will come through the queue."""
        answer = _native.AnswerPointer()
        self.check(function(*arguments, answer))
        return Answer.take(answer)

    def set_listener(self, listener: Listener | None) -> None:
        # Even a removal calls back into Python, which a sub-interpreter does not survive.
        if listener is None and self._address not in _listening:
            return
        with _holding_up_exit():
            if _exiting:
                return
            # The exit hook calls the library with each address in _listening, so a freed one must not get there.
            if listener is not None and self.pointer.argument is not None:
                _listening.add(self._address)
            key = next(_keys)
            self.listeners[key], _owners[key] = listener, self
            relay = None if listener is None else _tell
            self.check(_native.set_owned_listener(self.pointer.argument, relay, key, _forget))

    def tell(self, key: int, event: Event) -> None:
        listener = self.listeners.get(key)
        # Under gevent the call runs later, in a greenlet. The listener may be gone by then, so the key is checked.
        if listener is not None and not self.greenlets.spawn(lambda: key in self.listeners and listener(event)):
            listener(event)

    def close(self) -> None:
        _native.close(self.pointer.argument)
        self.listeners.clear()
        # Waits for a running listener to return. A refusal, inside a listener or after collection, does no harm.
        with contextlib.suppress(WouldBlockError, ClosedError):
            self.set_listener(None)


# The addresses of the generators that have had a listener, for the exit hook to detach.
_listening: set[int] = set()
# The handle of each listener's key.
_owners: weakref.WeakValueDictionary[int, Handle] = weakref.WeakValueDictionary()
_keys = itertools.count(1)
# A held lock for each call that the exit must wait for.
_exit_holders = _threads.PerProcess(set[Any])
_exiting = False


def refuse_listener_in_subinterpreter() -> None:
    if sys.version_info >= (3, 12) and _threads.is_subinterpreter():
        raise InvalidError(
            "a listener cannot be set in a sub-interpreter, since ctypes would call it in the main one: use the logger "
            '"idgen", or under mod_wsgi set WSGIApplicationGroup %{GLOBAL}'
        )


def _tell_listener(raw: "ctypes._Pointer[_native.RawEvent]", key: int) -> None:
    # This reference keeps the handle from being collected while the listener runs. Freeing it would wait for the
    # listener, which may itself be waiting for a lock that the collecting thread holds, such as logging's.
    handle = _owners.get(key)
    if handle and (event := read_event(raw.contents)):
        handle.tell(key, event)


def _forget_listener(key: int) -> None:
    if handle := _owners.pop(key, None):
        handle.listeners.pop(key, None)


# All generators share these C callbacks, so that neither is freed while a thread is inside it.
_tell = _native.RawListener(_tell_listener)
_forget = _native.RawRelease(_forget_listener)


def _free_generator(address: int, pointers: dict[int, Pointer]) -> None:
    for pointer in pointers.values():
        pointer.argument = pointer.cell.value = None
    with _holding_up_exit():
        if _exiting:
            return
        if address in _listening and _native.set_listener(address, None, None) == WouldBlockError.status:
            # The last reference was dropped inside a listener, which cannot wait for itself. Another thread frees the
            # generator. Until then it stays in _listening, so that the interpreter's exit waits for the listener.
            _threads.start(lambda: _free_generator(address, pointers))
            return
        _listening.discard(address)
    _native.free(address)


@contextlib.contextmanager
def _holding_up_exit() -> Iterator[None]:
    """Makes the interpreter's exit wait until the block ends.

    Each caller has a lock of its own. With one shared lock, a listener could wait for a caller that waits for it.
    """
    held, holders = _gevent.os_lock(), _exit_holders.get()
    with held:
        holders.add(held)
        try:
            yield
        finally:
            holders.discard(held)


@atexit.register
def _detach_listeners() -> None:
    global _exiting
    _exiting = True
    for held in _exit_holders.get().copy():
        with held:
            pass
    for address in _listening.copy():
        _native.set_listener(address, None, None)
