"""A named sequence, and the hot path."""

from collections.abc import Callable
from ctypes import byref, c_int64
from typing import Any, NoReturn

from . import _gevent, _native
from ._errors import WouldBlockError
from ._handle import Handle
from ._native import seq_try_next
from ._waiting import draw_async, interruptibly

# Out-parameters with their pointers, kept because making one adds half to the cost of a draw. A draw takes one off the
# list, so that no other thread, signal handler or finalizer can overwrite the ID before it has been read.
_spare_outputs: list[tuple[c_int64, Any]] = []


class Sequence:
    """A named sequence, from `Generator.sequence`. Threads may share it, and it is an endless iterator of IDs."""

    __slots__ = ("__weakref__", "_handle", "_name", "_pointer")

    def __init__(self, handle: Handle, name: str) -> None:
        if not isinstance(handle, Handle):
            raise TypeError("a Sequence comes from Generator.sequence(name)")
        self._pointer = handle.sequence(_native.c_text(name, "name"))
        self._handle = handle
        self._name = name

    @property
    def name(self) -> str:
        return self._name

    def next(self) -> int:
        """The next ID. Waits, for at most `timeout`, only when the buffers are empty."""
        try:
            output = _spare_outputs.pop()
        except IndexError:
            output = (cell := c_int64(), byref(cell))
        cell, cell_pointer = output
        failed = seq_try_next(self._pointer.argument, cell_pointer)
        drawn = cell.value
        _spare_outputs.append(output)
        if failed:
            return interruptibly(self._wait_for_next)
        return drawn

    __next__ = next

    def __iter__(self) -> "Sequence":
        return self

    def try_next(self) -> int | None:
        """The next ID, or None with a refill on its way. Never waits."""
        drawn = c_int64()
        status = seq_try_next(self._pointer.argument, byref(drawn))
        return drawn.value if self._succeeded(status) else None

    async def next_async(self) -> int:
        """Like `next`, but the event loop runs on while it waits. A buffered ID is returned without yielding."""
        return self._take_buffered() or await draw_async(self._pointer, self._take_buffered, self._wait_for_next)

    def reserve(self, count: int) -> range:
        """Takes `count` (at least 1) contiguous IDs, all or none."""
        count, first = _native.c_integer(count, "count"), c_int64()
        if _native.seq_try_reserve(self._pointer.argument, count, first):
            self._wait(_native.seq_reserve, count, first)
        return range(first.value, first.value + count)

    def try_reserve(self, count: int) -> range | None:
        """Like `reserve`, but None if the buffers lack the IDs. A count above the step may need `reserve` itself."""
        count, first = _native.c_integer(count, "count"), c_int64()
        status = _native.seq_try_reserve(self._pointer.argument, count, first)
        return range(first.value, first.value + count) if self._succeeded(status) else None

    def reserve_up_to(self, most: int) -> range:
        """Takes from 1 to `most` contiguous IDs, and waits only when the buffers are empty."""
        most = _native.c_integer(most, "count")
        first, count = c_int64(), c_int64(most)
        if _native.seq_try_reserve(self._pointer.argument, most, first):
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

    def _succeeded(self, status: int) -> bool:
        """For the calls that never wait: False if one would have to, and an exception for any other failure."""
        if status == WouldBlockError.status:
            _gevent.note_main_hub()
            return False
        self._handle.check(status)
        return True

    def _wait(self, function: Callable[..., int], *arguments: object) -> None:
        interruptibly(lambda: self._handle.check(function(self._pointer.argument, *arguments)))

    def _take_buffered(self) -> int | None:
        """A buffered ID, or None on any failure, which the blocking call that follows will report."""
        drawn = c_int64()
        return None if seq_try_next(self._pointer.argument, byref(drawn)) else drawn.value

    def _wait_for_next(self) -> int:
        drawn = c_int64()
        self._handle.check(_native.seq_next(self._pointer.argument, drawn))
        return drawn.value
