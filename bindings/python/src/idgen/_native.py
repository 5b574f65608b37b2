"""The C ABI as ctypes sees it, and the checks that keep ctypes from cutting a value short."""

import ctypes
import operator
import os
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from ._errors import Error, InvalidError, error_for

MAX_TEXT = 128
TextBuffer = ctypes.c_char * MAX_TEXT


class RawEvent(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("type", c_int32),
        ("phase", c_int32),
        ("name", c_char_p),
        ("number", c_uint64),
        ("queued_ns", c_uint64),
        ("duration_ns", c_uint64),
        ("status", c_int32),
        ("message", c_char_p),
    ]


RawListener = ctypes.CFUNCTYPE(None, POINTER(RawEvent), c_void_p)
RawRelease = ctypes.CFUNCTYPE(None, c_void_p)

_path = os.environ.get("IDGEN_LIBRARY") or str(Path(__file__).with_name("libidgen.so"))
try:
    # PyPy has no PyDLL.
    _releasing_gil, _keeping_gil = ctypes.CDLL(_path), getattr(ctypes, "PyDLL", ctypes.CDLL)(_path)
except OSError as error:
    fix = "install idgen with pip, or set IDGEN_LIBRARY to the path of libidgen.so"
    raise ImportError(f"cannot load idgen's native library ({error}): {fix}", path=_path) from error


def _declare(library: ctypes.CDLL, name: str, *parameters: Any, result: Any = c_int32) -> Any:
    function = library[f"idgen_{name}"]
    function.argtypes, function.restype = parameters, result
    return function


# These may wait for a store, or for a listener that needs the GIL.
init = _declare(_releasing_gil, "init", c_char_p, POINTER(c_void_p))
next_by_name = _declare(_releasing_gil, "next", c_void_p, c_char_p, POINTER(c_int64))
seq_next = _declare(_releasing_gil, "seq_next", c_void_p, POINTER(c_int64))
next_text_by_name = _declare(_releasing_gil, "next_text", c_void_p, c_char_p, c_char_p, c_size_t)
seq_next_text = _declare(_releasing_gil, "seq_next_text", c_void_p, c_char_p, c_size_t)
seq_fill = _declare(_releasing_gil, "seq_fill", c_void_p, POINTER(c_int64), c_size_t)
seq_reserve = _declare(_releasing_gil, "seq_reserve", c_void_p, c_int64, POINTER(c_int64))
seq_reserve_up_to = _declare(_releasing_gil, "seq_reserve_up_to", c_void_p, c_int64, POINTER(c_int64), POINTER(c_int64))
seq_advance = _declare(_releasing_gil, "seq_advance", c_void_p, c_int64)
set_listener = _declare(_releasing_gil, "set_listener", c_void_p, c_void_p, c_void_p)
set_owned_listener = _declare(_releasing_gil, "set_owned_listener", c_void_p, c_void_p, c_void_p, c_void_p)
close = _declare(_releasing_gil, "close", c_void_p, result=None)
free = _declare(_releasing_gil, "free", c_void_p, result=None)

# These take a while on a generator with many sequences.
discard = _declare(_releasing_gil, "discard", c_void_p)
stats = _declare(_releasing_gil, "stats", c_void_p, POINTER(c_char_p))
metrics = _declare(_releasing_gil, "metrics", c_void_p, POINTER(c_char_p))

# These never wait, so they keep the GIL: beside a busy thread, getting it back would cost each of them 5 ms.
sequence = _declare(_keeping_gil, "sequence", c_void_p, c_char_p, POINTER(c_void_p))
seq_try_reserve = _declare(_keeping_gil, "seq_try_reserve", c_void_p, c_int64, POINTER(c_int64))
seq_try_next_text = _declare(_keeping_gil, "seq_try_next_text", c_void_p, c_char_p, c_size_t)
seq_decode = _declare(_keeping_gil, "seq_decode", c_void_p, c_int64, POINTER(c_char_p))
string_free = _declare(_keeping_gil, "string_free", c_char_p, result=None)
last_error = _declare(_keeping_gil, "last_error", result=c_char_p)
version = _declare(_keeping_gil, "version", result=c_char_p)
# This one has no declared types, because checking the arguments would cost as much as the call.
# ctypes takes its result to be a C int.
seq_try_next = _keeping_gil["idgen_seq_try_next"]
seq_try_next_address = ctypes.cast(seq_try_next, c_void_p).value or 0


def check(status: int) -> None:
    """Raises for a failed call. Must run on the thread that made the call, which alone has its message."""
    if status:
        raise error_for(status, last_error().decode(errors="replace"))


def c_text(text: str, what: str, error: type[Error] = InvalidError) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"the {what} must be a str, not {type(text).__name__}")
    if "\0" in text:
        raise error(f"the {what} must not contain a NUL character")
    # The library refuses a lone surrogate, as it does all that is not UTF-8.
    return text.encode(errors="surrogatepass")


def c_integer(number: int, what: str) -> int:
    try:
        number = operator.index(number)
    except TypeError:
        raise TypeError(f"the {what} must be an int, not {type(number).__name__}") from None
    if not -(2**63) <= number < 2**63:
        raise InvalidError(f"the {what} does not fit in a signed 64-bit integer")
    return number
