"""The C ABI as ctypes sees it, and the checks that keep ctypes from cutting a value short."""

import ctypes
import datetime
import operator
import os
import sys
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from ._errors import Error, InvalidError, error_for

MAX_TEXT = 128
ASK_NEXT, ASK_NEXT_TEXT, ASK_RESERVE, ASK_RESERVE_UP_TO, ASK_FILL, ASK_ADVANCE = range(1, 7)
ASK_NEXT_IN_SHARD, ASK_NEXT_TEXT_IN_SHARD, ASK_NEXT_ON, ASK_NEXT_TEXT_ON = range(7, 11)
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


class RawAnswer(ctypes.Structure):
    _fields_ = [
        ("tag", c_uint64),
        ("status", c_int32),
        ("level", c_int32),
        ("id", c_int64),
        ("count", c_int64),
        ("ids", POINTER(c_int64)),
        ("text", c_char_p),
    ]


AnswerPointer = POINTER(RawAnswer)
RawListener = ctypes.CFUNCTYPE(None, POINTER(RawEvent), c_void_p)
RawRelease = ctypes.CFUNCTYPE(None, c_void_p)

_FILE = "idgen.dll" if sys.platform == "win32" else "libidgen.so"
_path = os.environ.get("IDGEN_LIBRARY") or str(Path(__file__).with_name(_FILE))
try:
    # PyPy has no PyDLL.
    _releasing_gil, _keeping_gil = ctypes.CDLL(_path), getattr(ctypes, "PyDLL", ctypes.CDLL)(_path)
except OSError as error:
    fix = f"install idgen with pip, or set IDGEN_LIBRARY to the path of {_FILE}"
    raise ImportError(f"cannot load idgen's native library ({error}): {fix}", path=_path) from error


def _declare(library: ctypes.CDLL, name: str, *parameters: Any, result: Any = c_int32) -> Any:
    function = library[f"idgen_{name}"]
    function.argtypes, function.restype = parameters, result
    return function


# These may wait for a store, or for a listener that needs the GIL.
init = _declare(_releasing_gil, "init", c_char_p, POINTER(c_void_p))
init_test = _declare(_releasing_gil, "init_test", c_char_p, c_char_p, c_void_p, c_void_p, POINTER(c_void_p))
queue_wait = _declare(_releasing_gil, "queue_wait", c_void_p, c_int64, POINTER(AnswerPointer))
suspend = _declare(_releasing_gil, "suspend", c_void_p)
resume = _declare(_releasing_gil, "resume", c_void_p)
set_listener = _declare(_releasing_gil, "set_listener", c_void_p, c_void_p, c_void_p)
set_owned_listener = _declare(_releasing_gil, "set_owned_listener", c_void_p, c_void_p, c_void_p, c_void_p)
close = _declare(_releasing_gil, "close", c_void_p, result=None)
free = _declare(_releasing_gil, "free", c_void_p, result=None)

# These take a while on a generator with many sequences.
discard = _declare(_releasing_gil, "discard", c_void_p)
stats = _declare(_releasing_gil, "stats", c_void_p, POINTER(c_char_p))
metrics = _declare(_releasing_gil, "metrics", c_void_p, POINTER(c_char_p))

_REQUEST = (c_int32, c_int64, c_void_p, c_uint64, POINTER(AnswerPointer))
# This takes a while to make many IDs.
seq_ask_for_many = _declare(_releasing_gil, "seq_ask", c_void_p, *_REQUEST)

# These never wait, so they keep the GIL: beside a busy thread, getting it back would cost each of them 5 ms.
sequence = _declare(_keeping_gil, "sequence", c_void_p, c_char_p, POINTER(c_void_p))
ask = _declare(_keeping_gil, "ask", c_void_p, c_char_p, *_REQUEST)
seq_ask = _declare(_keeping_gil, "seq_ask", c_void_p, *_REQUEST)
queue_new = _declare(_keeping_gil, "queue_new", POINTER(c_void_p))
queue_poll = _declare(_keeping_gil, "queue_wait", c_void_p, c_int64, POINTER(AnswerPointer))
queue_close = _declare(_keeping_gil, "queue_close", c_void_p, result=None)
queue_free = _declare(_keeping_gil, "queue_free", c_void_p, result=None)
answer_free = _declare(_keeping_gil, "answer_free", AnswerPointer, result=None)
log_to = _declare(_keeping_gil, "log_to", c_void_p, c_void_p, c_uint64)
process = _declare(_keeping_gil, "process_v1", result=POINTER(c_uint64))
seq_describe = _declare(_keeping_gil, "seq_describe", c_void_p, POINTER(c_char_p))
seq_try_reserve = _declare(_keeping_gil, "seq_try_reserve", c_void_p, c_int64, POINTER(c_int64))
seq_try_next_text = _declare(_keeping_gil, "seq_try_next_text", c_void_p, c_char_p, c_size_t)
seq_decode = _declare(_keeping_gil, "seq_decode", c_void_p, c_int64, POINTER(c_char_p))
seq_decode_text = _declare(_keeping_gil, "seq_decode_text", c_void_p, c_char_p, POINTER(c_char_p))
seq_try_next_in_shard = _declare(_keeping_gil, "seq_try_next_in_shard", c_void_p, c_int32, c_int32, POINTER(c_int64))
string_free = _declare(_keeping_gil, "string_free", c_char_p, result=None)
last_error = _declare(_keeping_gil, "last_error", result=c_char_p)
version = _declare(_keeping_gil, "version", result=c_char_p)
# This one has no declared types, because checking the arguments would cost as much as the call.
# ctypes takes its result to be a C int.
seq_try_next = _keeping_gil["idgen_seq_try_next"]
try_next_address = ctypes.cast(seq_try_next, c_void_p).value or 0
try_next_text_address = ctypes.cast(seq_try_next_text, c_void_p).value or 0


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


def c_integer(number: int, what: str, bits: int = 64) -> int:
    try:
        number = operator.index(number)
    except TypeError:
        raise TypeError(f"the {what} must be an int, not {type(number).__name__}") from None
    if not -(1 << bits - 1) <= number < 1 << bits - 1:
        raise InvalidError(f"the {what} does not fit in a signed {bits}-bit integer")
    return number


def c_shard(shard: int, shards: int) -> int:
    """The argument of a request for a shard."""
    return c_integer(shards, "number of shards", 32) << 32 | c_integer(shard, "shard", 32) & 0xFFFFFFFF


def c_date(date: datetime.date) -> int:
    """The argument of a request for a date."""
    # A datetime is a date too, but its day may be another one in the sequence's zone.
    if not isinstance(date, datetime.date) or isinstance(date, datetime.datetime):
        raise TypeError(f"the date must be a datetime.date, not {type(date).__name__}")
    return date.year * 10_000 + date.month * 100 + date.day
