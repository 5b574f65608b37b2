"""The entry point: any number of named sequences."""

import contextlib
import json
import uuid
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Final, NoReturn

from . import _logs, _native, _requests
from ._errors import ClosedError, ConfigError
from ._events import Listener
from ._handle import Handle
from ._opener import Opener
from ._queue import Answer
from ._sequence import Sequence, as_uuid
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
        self._opener = Opener(text)
        self._sequences: dict[str, Sequence] = {}
        Opener.every.add(self._opener)
        if not lazy:
            self.open()

    def open(self) -> None:
        """Opens a lazy generator now, to find a bad config or a store that is down early. Does nothing once open."""
        self._opener.refuse_if_closed()
        self._opener.wait()

    def next(self, name: str = DEFAULT_SEQUENCE) -> int:
        """The next ID of the named sequence. Waits, for at most `timeout`, only when its buffers are empty."""
        try:
            sequence = self._sequences[name]
        except (KeyError, TypeError):
            pass
        else:
            return sequence.next()
        return self._first_draw(name, _native.ASK_NEXT).id

    async def next_async(self, name: str = DEFAULT_SEQUENCE) -> int:
        """Like `next`, but the event loop runs on while it waits. A buffered ID is returned without yielding."""
        if sequence := self._known(name):
            return await sequence.next_async()
        return (await self._first_draw_async(name, _native.ASK_NEXT)).id

    def next_text(self, name: str = DEFAULT_SEQUENCE) -> str:
        """The next ID of the named sequence as text, by its `format`. Waits as `next` does."""
        if sequence := self._known(name):
            return sequence.next_text()
        return self._first_draw(name, _native.ASK_NEXT_TEXT).text

    async def next_text_async(self, name: str = DEFAULT_SEQUENCE) -> str:
        """Like `next_text`, but the event loop runs on while it waits."""
        if sequence := self._known(name):
            return await sequence.next_text_async()
        return (await self._first_draw_async(name, _native.ASK_NEXT_TEXT)).text

    def next_uuid(self, name: str = DEFAULT_SEQUENCE) -> uuid.UUID:
        """The next ID of a sequence with `kind=time format={uuid7}`. Waits as `next` does."""
        return as_uuid(name, self.next_text(name))

    async def next_uuid_async(self, name: str = DEFAULT_SEQUENCE) -> uuid.UUID:
        """Like `next_uuid`, but the event loop runs on while it waits."""
        return as_uuid(name, await self.next_text_async(name))

    def sequence(self, name: str = DEFAULT_SEQUENCE) -> Sequence:
        """The named sequence, for draws that skip the lookup. Does not visit the store."""
        sequence = Sequence(self._opener, name)
        return self._sequences.setdefault(name, sequence)

    def discard(self) -> None:
        """Drops every buffered ID. The next draw leases more, so before a snapshot `suspend` is safer."""
        if handle := self._opener.handle:
            handle.check(_native.discard(handle.pointer.argument))
        else:
            self._opener.refuse_if_closed()

    def suspend(self) -> None:
        """Drops every buffered ID and connection, and keeps none until `resume`: each draw then visits the store.

        Call it before a snapshot, whose copies would otherwise issue the same IDs. It holds for a lazy generator that
        opens later.
        """
        interruptibly(lambda: self._opener.set_suspended(True))

    def resume(self) -> None:
        """Lets the generator buffer IDs again, once the snapshot is restored."""
        interruptibly(lambda: self._opener.set_suspended(False))

    def stats(self) -> dict[str, Any]:
        """This process's statistics: the store, each sequence, and the queued and running events.

        Opens a lazy generator.
        """
        handle = self._opener.wait()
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
        _logs.expect_lines()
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

    def _known(self, name: str) -> Sequence | None:
        return self._sequences.get(name) if isinstance(name, str) else None

    def _first_draw(self, name: str, what: int) -> Answer:
        """Draws by name, and takes a `Sequence` only if that worked.

        A `Sequence` uses one of max_sequences for good, which a mistyped name under create=false must not.
        """
        answer = _requests.wait(_asker(name, what)(self._opener.wait()))
        self._keep(name)
        return answer

    async def _first_draw_async(self, name: str, what: int) -> Answer:
        answer = await self._opener.request_async(_asker(name, what))
        self._keep(name)
        return answer

    def _keep(self, name: str) -> None:
        if name not in self._sequences:
            with contextlib.suppress(ClosedError):
                self.sequence(name)


def _asker(name: str, what: int) -> Callable[[Handle], _requests.Ask]:
    encoded = _native.c_text(name, "name")
    return lambda handle: partial(handle.ask, _native.ask, handle.pointer.argument, encoded, what, 0)
