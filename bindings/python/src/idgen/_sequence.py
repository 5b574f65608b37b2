"""A named sequence."""

import json
from collections.abc import Callable
from ctypes import addressof, byref, c_int64
from typing import Any, NoReturn

from . import _gevent, _native
from ._drawer import Drawer
from ._errors import InvalidError, WouldBlockError
from ._handle import Handle, Pointer
from ._native import seq_try_next
from ._opener import Opener
from ._tasks import draw_async
from ._waiting import interruptibly

# A list this long needs about 500 MB. A larger count is more likely a slip, which could use up the machine's memory.
_MOST_TO_TAKE = 10_000_000


class Sequence(Drawer):
    """A named sequence, from `Generator.sequence`. Threads may share it, and it is an endless iterator of IDs."""

    __slots__ = ("__weakref__", "_handle", "_name", "_opener", "_pointer")

    def __init__(self, opener: Opener, name: str) -> None:
        if not isinstance(opener, Opener):
            raise TypeError("a Sequence comes from Generator.sequence(name)")
        _native.c_text(name, "name")
        self._opener, self._name = opener, name
        # Until a lazy generator is open the pointer is NULL, so each buffered call fails and the waiting one attaches.
        self._handle: Handle | None = None
        self._pointer = Pointer(0)
        if opener.handle:
            self._attach(opener.handle)
        else:
            opener.refuse_if_closed()

    @property
    def name(self) -> str:
        return self._name

    def __iter__(self) -> "Sequence":
        return self

    def try_next(self) -> int | None:
        """The next ID, or None with a refill on its way. Never waits, so with `order=strict` it is always None."""
        drawn = c_int64()
        return drawn.value if self._try(seq_try_next, byref(drawn)) else None

    async def next_async(self) -> int:
        """Like `next`, but the event loop runs on while it waits. A buffered ID is returned without yielding."""
        return self._take_buffered() or await draw_async(
            self._opener, self._pointer, self._take_buffered, self._wait_for_next
        )

    def next_text(self) -> str:
        """The next ID as text, by the sequence's `format`. Waits as `next` does."""
        return self._take_buffered_text() or interruptibly(self._wait_for_text)

    async def next_text_async(self) -> str:
        """Like `next_text`, but the event loop runs on while it waits."""
        return await draw_async(self._opener, (self._pointer, str), self._take_buffered_text, self._wait_for_text)

    def take(self, count: int) -> list[int]:
        """`count` (0 to 10,000,000) new IDs, all or none. It works for every kind, so they need not be contiguous."""
        count, first = _native.c_integer(count, "count"), c_int64()
        if not 0 <= count <= _MOST_TO_TAKE:
            raise InvalidError(f"the count to take must be from 0 to {_MOST_TO_TAKE}, not {count}")
        # The library has no fill that never waits, but a plain counter's buffered IDs can be had without a thread.
        if not _native.seq_try_reserve(self._pointer.argument, count, first):
            return list(range(first.value, first.value + count))
        ids = (c_int64 * count)()
        self._wait(_native.seq_fill, ids, count)
        return ids[:]

    def decode(self, id: int) -> dict[str, Any]:
        """The parts of an ID: `time`, `unix_ms`, `slot` and `count` for `kind=time`, and otherwise `n`.

        Does not visit the store, and cannot tell whether the ID was issued.
        """
        id = _native.c_integer(id, "ID")
        handle = self._handle or interruptibly(self._wait_for_handle)
        text = handle.text(_native.seq_decode, self._pointer.argument, id)
        parts: dict[str, Any] = json.loads(text)
        return parts

    def reserve(self, count: int) -> range:
        """Takes `count` (at least 1) contiguous IDs, all or none. Where IDs are not contiguous, use `take`."""
        count, first = _native.c_integer(count, "count"), c_int64()
        if _native.seq_try_reserve(self._pointer.argument, count, first):
            self._wait(_native.seq_reserve, count, first)
        return range(first.value, first.value + count)

    def try_reserve(self, count: int) -> range | None:
        """Like `reserve`, but None if the buffers lack the IDs. A count above the step may need `reserve` itself."""
        count, first = _native.c_integer(count, "count"), c_int64()
        return range(first.value, first.value + count) if self._try(_native.seq_try_reserve, count, first) else None

    def reserve_up_to(self, most: int) -> range:
        """Takes from 1 to `most` contiguous IDs, and waits only when the buffers are empty."""
        most = _native.c_integer(most, "count")
        first, count = c_int64(), c_int64(most)
        if self._handle is None:
            interruptibly(self._wait_for_handle)
        status = _native.seq_try_reserve(self._pointer.argument, most, first)
        if status == InvalidError.status and most >= 1:
            # The IDs are not contiguous, so the library would give one. This way a buffered one needs no thread.
            drawn = self.next()
            return range(drawn, drawn + 1)
        if status:
            self._wait(_native.seq_reserve_up_to, most, first, count)
        return range(first.value, first.value + count.value)

    def advance(self, floor: int) -> None:
        """Makes this generator, and every later lease anywhere, issue only IDs above `floor`.

        Never lowers the sequence, and creates it if need be.
        """
        self._wait(_native.seq_advance, _native.c_integer(floor, "floor"))

    def __repr__(self) -> str:
        return f"<idgen.Sequence {self._name!r}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Sequence cannot be pickled or copied: inherit it through a fork, or open a Generator there")

    def _attach(self, handle: Handle) -> Handle:
        pointer = self._pointer = handle.sequence(_native.c_text(self._name, "name"))
        self._bind(_native.seq_try_next_address, pointer.cell, addressof(pointer.cell))
        # Set last, since other threads take it to mean that the pointer is ready.
        self._handle = handle
        return handle

    def _wait_for_handle(self) -> Handle:
        """Call it before reading the pointer, which it may replace."""
        return self._handle or self._attach(self._opener.wait())

    def _try(self, function: Callable[..., int], *arguments: object) -> bool:
        """Makes a call that never waits: False if it would have to, and an exception for any other failure."""
        if (handle := self._handle) is None:
            if (handle := self._opener.poll()) is None:
                return False
            self._attach(handle)
        status = function(self._pointer.argument, *arguments)
        if status == WouldBlockError.status:
            _gevent.note_main_hub()
            return False
        handle.check(status)
        return True

    def _wait(self, function: Callable[..., int], *arguments: object) -> None:
        interruptibly(lambda: self._wait_for_handle().check(function(self._pointer.argument, *arguments)))

    def _take_buffered(self) -> int | None:
        """A buffered ID, or None on any failure, which the blocking call that follows will report."""
        drawn = c_int64()
        return None if seq_try_next(self._pointer.argument, byref(drawn)) else drawn.value

    def _next_unbuffered(self) -> int:
        return interruptibly(self._wait_for_next)

    def _wait_for_next(self) -> int:
        drawn = c_int64()
        self._wait_for_handle().check(_native.seq_next(self._pointer.argument, drawn))
        return drawn.value

    def _take_buffered_text(self) -> str | None:
        """Like `_take_buffered`, for text."""
        drawn = _native.TextBuffer()
        failed = _native.seq_try_next_text(self._pointer.argument, drawn, _native.MAX_TEXT)
        return None if failed else drawn.value.decode()

    def _wait_for_text(self) -> str:
        return self._wait_for_handle().draw_text(_native.seq_next_text, self._pointer.argument)


Sequence.next = Sequence._next_method()  # type: ignore[method-assign]
