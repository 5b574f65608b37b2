"""The base class of `Sequence`, which makes the buffered draws: the C extension's, or else one on ctypes alone."""

import sysconfig
from ctypes import byref, c_int64, c_void_p
from typing import TYPE_CHECKING, Any

from ._handle import Pointer
from ._native import MAX_TEXT, TextBuffer, seq_try_next, seq_try_next_text

# Out-parameters with their pointers, kept because making one adds half to the cost of a draw. A draw takes one off the
# list, so that no other thread, signal handler or finalizer can overwrite the ID before it has been read.
_spare_outputs: list[tuple[c_int64, Any]] = []


class Drawer:
    """native/draw.c has the same class in C."""

    __slots__ = ()

    _pointer: Pointer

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
            return self._next_unbuffered()
        return drawn

    __next__ = next

    def next_text(self) -> str:
        """The next ID as text, by the sequence's `format`. Waits as `next` does."""
        return buffered_text(self._pointer) or self._next_text_unbuffered()

    def _next_unbuffered(self) -> int:
        raise NotImplementedError

    def _next_text_unbuffered(self) -> str:
        raise NotImplementedError

    def _bind(self, try_next: int, try_next_text: int, cell: c_void_p, cell_address: int) -> None:
        """Tells the extension where the library's draws are, and where to read the sequence's pointer at each draw."""

    @classmethod
    def _draws(cls) -> Any:
        """`next` and `next_text`, as methods of this very class."""
        return Drawer.next, Drawer.next_text


def buffered_text(sequence: Pointer) -> str | None:
    """A buffered text, or None on any failure, which the blocking call that follows will report."""
    drawn = TextBuffer()
    return None if seq_try_next_text(sequence.argument, drawn, MAX_TEXT) else drawn.value.decode()


USES_EXTENSION: bool = False

# A free-threaded Python would try to load the extension, and crash, since its objects have another layout.
if not TYPE_CHECKING and not sysconfig.get_config_var("Py_GIL_DISABLED"):
    try:
        from ._draw import Drawer
    except ImportError:
        pass
    else:
        USES_EXTENSION = True
