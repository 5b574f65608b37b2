"""Opens a generator's `Handle` when a call first needs it.

Opening runs on a thread of its own, so that `close` can wake those who wait for it and `try_next` need not wait. All
callers share the attempt that is under way, and its failure. The next call makes a new attempt.
"""

import _thread
import sys
import time
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from . import _logs, _native, _requests, _threads
from ._errors import ClosedError, Error, InternalError, UnavailableError, error_for
from ._events import Listener
from ._handle import Handle, InMemory, refuse_listener_in_subinterpreter
from ._queue import Answer
from ._waiting import Outcome

if TYPE_CHECKING:
    from ._sequence import Sequence

# Calls that never wait are made in loops, which must not flood a store that is down with connections.
_POLL_PAUSE_SECONDS = 0.1
# After a quick open, this lets the library's own timeout come first, since its error says more about the cause.
_GRACE_SECONDS = 0.05

_Attempt = Outcome[Error | None]
_attempts = _threads.PerProcess(dict["Opener", _Attempt])
# Keeps a handle from opening with settings that are just being changed. A thread that runs signal handlers never takes
# it, unless no other can be had. It is reentrant because the collector may run a `__del__` that sets a listener.
_settings_lock = _threads.PerProcess(_thread.RLock)


class Opener:
    # For `idgen.testing`: every generator's opener, and how they all open during a test.
    every: ClassVar[weakref.WeakSet["Opener"]] = weakref.WeakSet()
    in_memory: ClassVar[InMemory | None] = None

    def __init__(self, config: bytes | None, handle: Handle | None = None) -> None:
        self.handle = handle
        self.attached: weakref.WeakSet[Sequence] = weakref.WeakSet()
        self._config = config
        self._listener: Listener | None = None
        self._is_suspended = self._is_closed = False
        self._last_failure: Error | None = None
        self._pause_until = 0.0

    def wait(self) -> Handle:
        """The handle, opened if need be."""
        while self.handle is None:
            _raise_copy(self._attempt(may_block=True).wait())
        return self.handle

    async def request_async(self, asker: Callable[[Handle], _requests.Ask]) -> Answer:
        """Opens if need be, and makes a request, within one `timeout` for both."""
        if handle := self.handle:
            return await _requests.wait_async(asker(handle))
        import asyncio

        began = time.monotonic()
        while (handle := self.handle) is None:
            _raise_copy(await self._attempt(may_block=True).wait_async())
        left = handle.timeout - (time.monotonic() - began)
        try:
            return await asyncio.wait_for(_requests.wait_async(asker(handle)), max(left, 0) + _GRACE_SECONDS)
        except asyncio.TimeoutError:
            raise UnavailableError(f"no lease within {handle.timeout:g}s, of which opening took a part") from None

    def poll(self) -> Handle | None:
        """The handle, or None with an attempt on its way. Raises a failure that waiting would not mend."""
        if self.handle is None:
            self.refuse_if_closed()
            failure = self._last_failure
            if time.monotonic() >= self._pause_until:
                self._attempt(may_block=False)
            if not isinstance(failure, UnavailableError):
                _raise_copy(failure)
        return self.handle

    def copy_in_memory(self) -> "Opener":
        """An opener of the same sections, to find out about them with no store and no password."""
        self.refuse_if_closed()
        return Opener(self._config, Handle(self._config, InMemory(now=None)))

    def refuse_if_closed(self) -> None:
        if self._is_closed:
            raise ClosedError("the generator is closed")

    def set_listener(self, listener: Listener | None) -> None:
        if listener is not None:
            self.refuse_if_closed()
            refuse_listener_in_subinterpreter()
        with _settings_lock.get():
            # The old one is dropped outside the lock, since that may run any code.
            handle, old, self._listener = self.handle, self._listener, listener
        try:
            if handle:
                handle.set_listener(listener)
        except Error:
            self._listener = old
            raise

    def set_suspended(self, is_suspended: bool) -> None:
        self.refuse_if_closed()
        with _settings_lock.get():
            handle, self._is_suspended = self.handle, is_suspended
        if handle:
            handle.check((_native.suspend if is_suspended else _native.resume)(handle.pointer.argument))

    def close(self) -> None:
        with _settings_lock.get():
            self._is_closed = True
        self._listener = None
        self._end_attempt()
        if self.handle:
            self.handle.close()

    def swap(self, handle: Handle | None) -> Handle | None:
        """Puts another handle in place, or none so that the next call opens one. Gives the one that was there."""
        with _settings_lock.get():
            self._end_attempt()
            old, self.handle = self.handle, handle
        self._last_failure, self._pause_until = None, 0.0
        for sequence in list(self.attached):
            sequence._detach()
        if handle and self._is_closed:
            handle.close()
        elif handle:
            handle.set_listener(self._listener)
        return old

    def _attempt(self, may_block: bool) -> _Attempt:
        """The attempt that is under way, begun now if there is none."""
        self.refuse_if_closed()
        _logs.expect_lines()
        if sys.is_finalizing():
            # No other thread runs any more.
            self._end_attempt()
        new: _Attempt = Outcome()
        is_started = False
        try:
            if (attempt := _attempts.get().setdefault(self, new)) is new and not (self.handle or self._is_closed):
                is_started = _threads.start(lambda: self._open(new)) is not None
                if may_block and not is_started:
                    self._open(new)
        finally:
            # Also after Ctrl-C: an attempt that no thread makes would hold later callers for ever.
            if not is_started:
                self._end_if_current(new)
        return attempt

    def _open(self, attempt: _Attempt) -> None:
        failure = None
        try:
            handle = Handle(self._config, Opener.in_memory)
            _logs.follow(handle.pointer.argument)
            with _settings_lock.get():
                # Otherwise dropping the handle frees it.
                if _attempts.get().get(self) is attempt and not self._is_closed:
                    handle.set_listener(self._listener)
                    if self._is_suspended:
                        handle.check(_native.suspend(handle.pointer.argument))
                    self.handle = handle
        except Exception as error:  # noqa: BLE001 (those who wait raise it)
            # A copy has no traceback, which would keep this object from being freed promptly.
            failure = error_for(error.status, str(error)) if isinstance(error, Error) else InternalError(repr(error))
            self._last_failure, self._pause_until = failure, time.monotonic() + _POLL_PAUSE_SECONDS
        self._end_if_current(attempt, failure)

    def _end_if_current(self, attempt: _Attempt, failure: Error | None = None) -> None:
        if _attempts.get().get(self) is attempt:
            self._end_attempt(failure)

    def _end_attempt(self, failure: Error | None = None) -> None:
        if attempt := _attempts.get().pop(self, None):
            attempt.set(failure)


def _raise_copy(failure: Error | None) -> None:
    """Callers that raised one object would all add to its traceback."""
    if failure:
        raise error_for(failure.status, str(failure))
