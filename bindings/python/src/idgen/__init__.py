"""Unique, trend-increasing 64-bit IDs per named sequence.

with idgen.Generator("file:./ids") as ids:
    order_id = ids.next("orders")
"""

from . import _native
from ._drawer import USES_EXTENSION
from ._errors import (
    ClosedError,
    ConfigError,
    CorruptError,
    Error,
    ExhaustedError,
    InternalError,
    InvalidError,
    LimitError,
    UnavailableError,
    UnknownSequenceError,
    WouldBlockError,
)
from ._events import Event, EventType, Phase, log_events
from ._generator import DEFAULT_SEQUENCE, Generator
from ._sequence import Sequence

__version__: str = _native.version().decode()

__all__ = [
    "DEFAULT_SEQUENCE",
    "USES_EXTENSION",
    "ClosedError",
    "ConfigError",
    "CorruptError",
    "Error",
    "Event",
    "EventType",
    "ExhaustedError",
    "Generator",
    "InternalError",
    "InvalidError",
    "LimitError",
    "Phase",
    "Sequence",
    "UnavailableError",
    "UnknownSequenceError",
    "WouldBlockError",
    "log_events",
]
