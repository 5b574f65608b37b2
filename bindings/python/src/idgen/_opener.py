"""Opens a generator's `Handle`, at once or when a call first needs it.

A lazy open runs on a thread of its own, so that `close` can wake those who wait for it and `try_next` need not wait.
All callers share the attempt that is under way, and its failure. The next call makes a new attempt.
"""

import os
import sys
import time
from collections.abc import Callable

from . import _gevent
from ._errors import ClosedError, Error, InternalError, UnavailableError, error_for
from ._events import Listener
from ._handle import Handle

# Calls that never wait are made in loops, which must not flood a store that is down with connections.
_POLL_PAUSE_SECONDS = 0.1


class _Attempt:
    def __init__(self) -> None:
        self.failure: Error | None = None
        # Held until the attempt leaves `_attempts`.
        self.under_way = _gevent.os_lock()
        self.under_way.acquire()


class Opener:
    def __init__(self, config: bytes | None, handle: Handle | None) -> None:
        self.handle = handle
        self._config = config
        self._listener: Listener | None = None
        self._is_closed = False
        self._last_failure: Error | None = None
        self._pause_until = 0.0

    def wait(self) -> Handle:
        """The handle, opened if need be. Blocks."""
        while self.handle is None:
            attempt = self._attempt(may_block=True)
            with attempt.under_way:
                pass
            if attempt.failure:
                raise error_for(attempt.failure.status, str(attempt.failure))
        return self.handle

    def poll(self) -> Handle | None:
        """The handle, or None with an attempt on its way. Raises a failure that waiting would not mend."""
        if self.handle is None:
            self.refuse_if_closed()
            failure = self._last_failure
            # A loop of polls mostly stays clear of the lock, which a signal handler's `close` needs on another thread.
            if self not in _attempts and time.monotonic() >= self._pause_until:
                _gevent.note_main_hub()
                self._attempt(may_block=False)
            if failure and not isinstance(failure, UnavailableError):
                raise error_for(failure.status, str(failure))
        return self.handle

    def refuse_if_closed(self) -> None:
        if self._is_closed:
            raise ClosedError("the generator is closed")

    def set_listener(self, listener: Listener | None) -> None:
        with _lock:
            if self.handle is None:
                if listener is not None:
                    self.refuse_if_closed()
                # The old one is dropped outside the lock, since that may run any code.
                _old, self._listener = self._listener, listener
                return
        self.handle.set_listener(listener)

    def close(self) -> None:
        with _lock:
            self._is_closed = True
            self._end_attempt()
        self._listener = None
        if self.handle:
            self.handle.close()

    def _attempt(self, may_block: bool) -> _Attempt:
        """The attempt that is under way, begun now if there is none. It is over already if the handle is open."""
        new = _Attempt()
        try:
            with _lock:
                self.refuse_if_closed()
                # While the interpreter shuts down, no other thread runs.
                if sys.is_finalizing():
                    self._end_attempt()
                attempt = _attempts.setdefault(self, new)
                if self.handle:
                    self._end_attempt()
                if self.handle or attempt is not new:
                    return attempt
            if not _start_thread(lambda: self._open(new)):
                if may_block:
                    self._open(new)
                self._end_if_current(new)
        except BaseException:
            # After Ctrl-C, an attempt that no thread makes would hold later callers for ever.
            self._end_if_current(new)
            raise
        return new

    def _open(self, attempt: _Attempt) -> None:
        try:
            handle = Handle(self._config)
            with _lock:
                # Otherwise the generator was closed meanwhile, and dropping the handle frees it.
                if _attempts.get(self) is attempt:
                    if self._listener is not None:
                        handle.set_listener(self._listener)
                    self.handle, self._listener = handle, None
        except Exception as error:  # noqa: BLE001 (those who wait raise it)
            # A copy has no traceback, which would keep this object from being freed promptly.
            failure = error_for(error.status, str(error)) if isinstance(error, Error) else InternalError(repr(error))
            attempt.failure = self._last_failure = failure
            self._pause_until = time.monotonic() + _POLL_PAUSE_SECONDS
        finally:
            self._end_if_current(attempt)

    def _end_if_current(self, attempt: _Attempt) -> None:
        with _lock:
            if _attempts.get(self) is attempt:
                self._end_attempt()

    def _end_attempt(self) -> None:
        if attempt := _attempts.pop(self, None):
            attempt.under_way.release()


def _start_thread(run: Callable[[], object]) -> bool:
    """False if the interpreter is exiting, or the process is at its limit of threads."""
    if sys.is_finalizing():
        return False
    try:
        _gevent.start_os_thread(run)
    except RuntimeError:
        return False
    return True


_attempts: dict[Opener, _Attempt] = {}
# Guards `_attempts`, and each opener's change from unopened to open or closed. Nothing waits while it is held.
# It is reentrant because the collector may run a `__del__` that closes another generator.
_lock = _gevent.os_reentrant_lock()


def _forget_attempts() -> None:
    """A forked child lacks the threads that make the parent's attempts, and one of them may have held the lock."""
    global _lock
    _lock = _gevent.os_reentrant_lock()
    _attempts.clear()


os.register_at_fork(after_in_child=_forget_attempts)
