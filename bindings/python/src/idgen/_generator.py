"""The entry point: any number of named sequences."""

import contextlib
import json
from ctypes import c_int64
from typing import TYPE_CHECKING, Any, Final, NoReturn

from . import _native
from ._errors import ClosedError, ConfigError
from ._events import Listener
from ._handle import Handle
from ._opener import Opener
from ._sequence import Sequence
from ._tasks import draw_async
from ._waiting import interruptibly

if TYPE_CHECKING:
    from typing_extensions import Self

DEFAULT_SEQUENCE: Final = "DEFAULT_WHOLE_SEQUENCE_NAME"


class Generator:
    """Hands out IDs. Share one among all threads of a process; it goes on working in a forked child.

    `config` is text such as "file:./ids"; None means $IDGEN_CONFIG. Fails if too few stores answer for a lease: at
    once if they refuse the connection, and after at most `timeout` if they are silent or full.

    With `lazy`, the config is not read and no store is visited until the first draw, which then fails in those ways.
    Each later draw tries again.
    """

    def __init__(self, config: str | None = None, *, lazy: bool = False) -> None:
        text = None if config is None else _native.c_text(config, "config", ConfigError)
        self._opener = Opener(text, None if lazy else interruptibly(lambda: Handle(text)))
        self._sequences: dict[str, Sequence] = {}

    def open(self) -> None:
        """Opens a lazy generator now, to find a bad config or a store that is down early. Does nothing once open."""
        self._opener.refuse_if_closed()
        if self._opener.handle is None:
            interruptibly(self._opener.wait)

    def next(self, name: str = DEFAULT_SEQUENCE) -> int:
        """The next ID of the named sequence. Waits, for at most `timeout`, only when its buffers are empty."""
        try:
            sequence = self._sequences[name]
        except (KeyError, TypeError):
            pass
        else:
            return sequence.next()
        return self._first_next(name)

    async def next_async(self, name: str = DEFAULT_SEQUENCE) -> int:
        """Like `next`, but the event loop runs on while it waits. A buffered ID is returned without yielding."""
        encoded = _native.c_text(name, "name")

        def take_buffered() -> int | None:
            sequence = self._sequences.get(name)
            return sequence._take_buffered() if sequence else None

        return await draw_async(
            self._opener, (self._opener, name), take_buffered, lambda: self._wait_for_next(name, encoded)
        )

    def next_text(self, name: str = DEFAULT_SEQUENCE) -> str:
        """The next ID of the named sequence as text, by its `format`. Waits as `next` does."""
        encoded = _native.c_text(name, "name")
        sequence = self._sequences.get(name)
        return sequence.next_text() if sequence else interruptibly(lambda: self._wait_for_text(name, encoded))

    async def next_text_async(self, name: str = DEFAULT_SEQUENCE) -> str:
        """Like `next_text`, but the event loop runs on while it waits."""
        encoded = _native.c_text(name, "name")

        def take_buffered() -> str | None:
            sequence = self._sequences.get(name)
            return sequence._take_buffered_text() if sequence else None

        return await draw_async(
            self._opener, (self._opener, name, str), take_buffered, lambda: self._wait_for_text(name, encoded)
        )

    def sequence(self, name: str = DEFAULT_SEQUENCE) -> Sequence:
        """The named sequence, for draws that skip the lookup. Does not visit the store."""
        sequence = Sequence(self._opener, name)
        return self._sequences.setdefault(name, sequence)

    def discard(self) -> None:
        """Drops every buffered ID. Call it before a VM snapshot, whose copies would otherwise issue the same IDs."""
        if handle := self._opener.handle:
            handle.check(_native.discard(handle.pointer.argument))
        else:
            self._opener.refuse_if_closed()

    def stats(self) -> dict[str, Any]:
        """This process's statistics: the store, each sequence, and the queued and running events.

        Opens a lazy generator.
        """
        handle = self._opener.handle or interruptibly(self._opener.wait)
        stats: dict[str, Any] = json.loads(handle.text(_native.stats, handle.pointer.argument))
        return stats

    def metrics(self) -> str:
        """The statistics in Prometheus's text format. Empty until a lazy generator is open, so a scrape never waits."""
        if handle := self._opener.handle:
            return handle.text(_native.metrics, handle.pointer.argument)
        self._opener.refuse_if_closed()
        return ""

    def set_listener(self, listener: Listener | None) -> None:
        """Has `listener` called before and after each event; None removes it, even after `close`.

        It runs on the library's threads, several at once, and holds the event up. Once this returns, the old listener
        is not running and never runs again. After gevent's monkey-patching it runs in greenlets instead.
        """
        if listener is not None and not callable(listener):
            raise TypeError(f"the listener must be callable or None, not {type(listener).__name__}")
        interruptibly(lambda: self._opener.set_listener(listener))
        self._join_listener_greenlets()

    def close(self) -> None:
        """Wakes waiting callers, stops the threads and removes the listener. Later calls raise `ClosedError`.

        Safe while other threads draw, and more than once.
        """
        interruptibly(self._opener.close)
        self._join_listener_greenlets()

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Generator cannot be pickled or copied: inherit it through a fork, or open another there")

    def _join_listener_greenlets(self) -> None:
        if handle := self._opener.handle:
            handle.greenlets.join()

    def _first_next(self, name: str) -> int:
        """Draws from a name that has no `Sequence` yet. It is apart from `next`, where a lambda slows every call."""
        encoded = _native.c_text(name, "name")
        return interruptibly(lambda: self._wait_for_next(name, encoded))

    def _wait_for_next(self, name: str, encoded: bytes) -> int:
        # Draws by name, and takes a handle only if that worked. A handle uses one of max_sequences for good, which a
        # mistyped name under create=false must not.
        handle, drawn = self._opener.wait(), c_int64()
        handle.check(_native.next_by_name(handle.pointer.argument, encoded, drawn))
        with contextlib.suppress(ClosedError):
            self.sequence(name)
        return drawn.value

    def _wait_for_text(self, name: str, encoded: bytes) -> str:
        """Like `_wait_for_next`, for text."""
        handle = self._opener.wait()
        drawn = handle.draw_text(_native.next_text_by_name, handle.pointer.argument, encoded)
        with contextlib.suppress(ClosedError):
            self.sequence(name)
        return drawn
