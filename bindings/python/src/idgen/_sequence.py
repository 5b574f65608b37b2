"""A named sequence."""

import datetime
import json
import re
import uuid
from collections.abc import Callable
from ctypes import addressof, byref, c_int64
from functools import partial
from typing import Any, NoReturn

from . import _logs, _native, _requests
from ._drawer import Drawer, buffered_text
from ._errors import InvalidError, WouldBlockError
from ._handle import Handle, Pointer
from ._native import (
    ASK_ADVANCE,
    ASK_FILL,
    ASK_NEXT,
    ASK_NEXT_IN_SHARD,
    ASK_NEXT_ON,
    ASK_NEXT_TEXT,
    ASK_NEXT_TEXT_IN_SHARD,
    ASK_NEXT_TEXT_ON,
    ASK_RESERVE,
    ASK_RESERVE_UP_TO,
    c_date,
    c_shard,
    seq_try_next,
)
from ._opener import Opener
from ._queue import Answer
from ._waiting import interruptibly

# A list this long needs about 500 MB. A larger count is more likely a slip, which could use up the machine's memory.
_MOST_TO_TAKE = 10_000_000
# Making more IDs than this at once could keep the thread that serves all waiting callers busy for milliseconds.
_MOST_ON_SHARED_QUEUE = 1000
_UUID7 = re.compile("[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}")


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

    @property
    def max_id(self) -> int | None:
        """The highest number that `next` can give, or None if the sequence has only text.

        Visits no store, and opens no lazy generator.
        """
        if (handle := self._opener.handle) is None:
            return self._copy_in_memory().max_id
        highest: int | None = json.loads(handle.text(_native.seq_describe, self._pointer_in(handle)))["max_id"]
        return highest

    def __iter__(self) -> "Sequence":
        return self

    def try_next(self) -> int | None:
        """The next ID, or None with a refill on its way. Never waits, so with `order=strict` it is always None."""
        drawn = c_int64()
        return drawn.value if self._try(seq_try_next, byref(drawn)) else None

    async def next_async(self) -> int:
        """Like `next`, but the event loop runs on while it waits. A buffered ID is returned without yielding."""
        return self._take_buffered() or (await self._request_async(ASK_NEXT)).id

    async def next_text_async(self) -> str:
        """Like `next_text`, but the event loop runs on while it waits."""
        return buffered_text(self._pointer) or (await self._request_async(ASK_NEXT_TEXT)).text

    def next_uuid(self) -> uuid.UUID:
        """The next ID of a sequence with `kind=time format={uuid7}`. Waits as `next` does."""
        return as_uuid(self._name, self.next_text())

    async def next_uuid_async(self) -> uuid.UUID:
        """Like `next_uuid`, but the event loop runs on while it waits."""
        return as_uuid(self._name, await self.next_text_async())

    def next_in_shard(self, shard: int, shards: int) -> int:
        """The next ID with `id % shards == shard`. Those before it are skipped. Waits as `next` does.

        It is for `kind=time`, and for a counter without a `reset`. There are at most 4,096 shards.
        """
        argument, drawn = c_shard(shard, shards), c_int64()
        failed = _native.seq_try_next_in_shard(self._pointer.argument, shard, shards, drawn)
        return self._request(ASK_NEXT_IN_SHARD, argument).id if failed else drawn.value

    async def next_in_shard_async(self, shard: int, shards: int) -> int:
        """Like `next_in_shard`, but the event loop runs on while it waits."""
        return (await self._request_async(ASK_NEXT_IN_SHARD, c_shard(shard, shards))).id

    def next_text_in_shard(self, shard: int, shards: int) -> str:
        """`next_in_shard` as text."""
        return self._request(ASK_NEXT_TEXT_IN_SHARD, c_shard(shard, shards)).text

    async def next_text_in_shard_async(self, shard: int, shards: int) -> str:
        """Like `next_text_in_shard`, but the event loop runs on while it waits."""
        return (await self._request_async(ASK_NEXT_TEXT_IN_SHARD, c_shard(shard, shards))).text

    def next_text_on(self, date: datetime.date) -> str:
        """The next text of an earlier day's period, with that date in it. It always waits for the store.

        `date` is a day in the sequence's `zone`, from today back as far as its `backdate`.
        """
        return self._request(ASK_NEXT_TEXT_ON, c_date(date)).text

    async def next_text_on_async(self, date: datetime.date) -> str:
        """Like `next_text_on`, but the event loop runs on while it waits."""
        return (await self._request_async(ASK_NEXT_TEXT_ON, c_date(date))).text

    def next_on(self, date: datetime.date) -> int:
        """`next_text_on` as a number, for a format of digits alone."""
        return self._request(ASK_NEXT_ON, c_date(date)).id

    async def next_on_async(self, date: datetime.date) -> int:
        """Like `next_on`, but the event loop runs on while it waits."""
        return (await self._request_async(ASK_NEXT_ON, c_date(date))).id

    def take(self, count: int) -> list[int]:
        """`count` (0 to 10,000,000) new IDs, all or none. It works for every kind, so they need not be contiguous."""
        count, first = _native.c_integer(count, "count"), c_int64()
        if not 0 <= count <= _MOST_TO_TAKE:
            raise InvalidError(f"the count to take must be from 0 to {_MOST_TO_TAKE}, not {count}")
        # The library has no fill that never waits, but a plain counter's buffered IDs can be had without a thread.
        if not _native.seq_try_reserve(self._pointer.argument, count, first):
            return list(range(first.value, first.value + count))
        if count > _MOST_ON_SHARED_QUEUE:
            return interruptibly(lambda: self._request(ASK_FILL, count, _native.seq_ask_for_many)).ids
        return self._request(ASK_FILL, count).ids

    def decode(self, id: int | str | uuid.UUID) -> dict[str, Any]:
        """The parts of an ID or of its text: `kind`, and `n` or else `time`, `unix_ms`, `slot` and `count`.

        A `reset` adds `period`, and any other text adds `id`. `date` is there if the text shows the day. Does not visit
        the store, and cannot tell whether the ID was issued.
        """
        given = _native.c_text(str(id), "text") if isinstance(id, str | uuid.UUID) else _native.c_integer(id, "ID")
        function = _native.seq_decode_text if isinstance(given, bytes) else _native.seq_decode
        handle = self._opener.wait()
        text = handle.text(function, self._pointer_in(handle), given)
        parts: dict[str, Any] = json.loads(text)
        return parts

    def reserve(self, count: int) -> range:
        """Takes `count` (at least 1) contiguous IDs, all or none. Where IDs are not contiguous, use `take`."""
        count, first = _native.c_integer(count, "count"), c_int64()
        if _native.seq_try_reserve(self._pointer.argument, count, first):
            first.value = self._request(ASK_RESERVE, count).id
        return range(first.value, first.value + count)

    def try_reserve(self, count: int) -> range | None:
        """Like `reserve`, but None if the buffers lack the IDs. A count above the step may need `reserve` itself."""
        count, first = _native.c_integer(count, "count"), c_int64()
        return range(first.value, first.value + count) if self._try(_native.seq_try_reserve, count, first) else None

    def reserve_up_to(self, most: int) -> range:
        """Takes from 1 to `most` contiguous IDs, and waits only when the buffers are empty."""
        most, first = _native.c_integer(most, "count"), c_int64()
        if not _native.seq_try_reserve(self._pointer.argument, most, first):
            return range(first.value, first.value + most)
        answer = self._request(ASK_RESERVE_UP_TO, most)
        return range(answer.id, answer.id + answer.length)

    def advance(self, floor: int) -> None:
        """Makes this generator, and every later lease anywhere, issue only IDs above `floor`.

        Never lowers the sequence, and creates it if need be.
        """
        self._request(ASK_ADVANCE, _native.c_integer(floor, "floor"))

    def __repr__(self) -> str:
        return f"<idgen.Sequence {self._name!r}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Sequence cannot be pickled or copied: inherit it through a fork, or open a Generator there")

    def _attach(self, handle: Handle) -> None:
        self._opener.attached.add(self)
        self._point_at(handle.sequence(_native.c_text(self._name, "name")))
        # Set last, since other threads take it to mean that the pointer is ready.
        self._handle = handle

    def _detach(self) -> None:
        self._point_at(Pointer(0))
        self._handle = None

    def _point_at(self, pointer: Pointer) -> None:
        self._pointer = pointer
        self._bind(_native.try_next_address, _native.try_next_text_address, pointer.cell, addressof(pointer.cell))

    def _pointer_in(self, handle: Handle) -> Any:
        if self._handle is not handle:
            self._attach(handle)
        return self._pointer.argument

    def _refuse_above(self, most: int, column: str) -> None:
        if (highest := self.max_id) is None:
            raise InvalidError(f"{column} holds numbers, but the sequence {self._name!r} has only text")
        if highest > most:
            raise InvalidError(
                f"{column} holds at most {most}, but the sequence {self._name!r} goes up to {highest}: "
                f"give it max_id={most}, or use a 64-bit column"
            )

    def _copy_in_memory(self) -> "Sequence":
        return Sequence(self._opener.copy_in_memory(), self._name)

    def _try(self, function: Callable[..., int], *arguments: object) -> bool:
        """Makes a call that never waits: False if it would have to, and an exception for any other failure."""
        if (handle := self._handle) is None:
            if (handle := self._opener.poll()) is None:
                return False
            self._attach(handle)
        status = function(self._pointer.argument, *arguments)
        if status == WouldBlockError.status:
            _logs.expect_lines()
            return False
        handle.check(status)
        return True

    def _request(self, what: int, argument: int = 0, function: Callable[..., int] = _native.seq_ask) -> Answer:
        return _requests.wait(self._asker(what, argument, function)(self._opener.wait()))

    async def _request_async(self, what: int, argument: int = 0) -> Answer:
        return await self._opener.request_async(self._asker(what, argument))

    def _asker(
        self, what: int, argument: int = 0, function: Callable[..., int] = _native.seq_ask
    ) -> Callable[[Handle], _requests.Ask]:
        return lambda handle: partial(handle.ask, function, self._pointer_in(handle), what, argument)

    def _take_buffered(self) -> int | None:
        """A buffered ID, or None on any failure, which the blocking call that follows will report."""
        drawn = c_int64()
        return None if seq_try_next(self._pointer.argument, byref(drawn)) else drawn.value

    def _next_unbuffered(self) -> int:
        return self._request(ASK_NEXT).id

    def _next_text_unbuffered(self) -> str:
        return self._request(ASK_NEXT_TEXT).text


def as_uuid(name: str, text: str) -> uuid.UUID:
    # UUID() alone would also accept 32 digits of a counter.
    if _UUID7.fullmatch(text):
        return uuid.UUID(int=int(text.replace("-", ""), 16))
    raise InvalidError(f"the sequence {name!r} gives {text!r}, which is no UUID: give it kind=time format={{uuid7}}")


Sequence.next, Sequence.next_text = Sequence._draws()  # type: ignore[method-assign]
