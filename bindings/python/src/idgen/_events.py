"""What a listener is told, and a listener that tells `logging`."""

import enum
import logging
from collections.abc import Callable
from dataclasses import dataclass

from ._errors import Error, error_for
from ._native import RawEvent


class EventType(enum.IntEnum):
    REFILL = 1
    """A request to the store for IDs that a caller waits for."""
    PREFETCH = 2
    """A request to the store for IDs ahead of need."""
    CHECK = 3
    """The periodic check of every sequence in use."""


class Phase(enum.IntEnum):
    BEFORE = 0
    AFTER = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """One piece of the library's background work, just before or after it runs."""

    type: EventType
    phase: Phase
    name: str
    """The sequence, or "" if the event is not about one."""
    number: int
    """Rises in order of submission; the same before and after."""
    queued_seconds: float
    duration_seconds: float
    """0 before the work."""
    error: Error | None
    """Why the work failed."""
    warning: str | None
    """A fault that the work got past, such as a front store that is down while its ledger is up."""


Listener = Callable[[Event], object]


def read_event(raw: RawEvent) -> Event | None:
    """None for a kind of event that only a newer library knows."""
    try:
        event_type, phase = EventType(raw.type), Phase(raw.phase)
    except ValueError:
        return None
    message = raw.message.decode(errors="replace")
    return Event(
        type=event_type,
        phase=phase,
        name=raw.name.decode(),
        number=raw.number,
        queued_seconds=raw.queued_ns / 1e9,
        duration_seconds=raw.duration_ns / 1e9,
        error=error_for(raw.status, message) if raw.status else None,
        warning=message if message and not raw.status else None,
    )


def log_events(logger: logging.Logger | None = None) -> Listener:
    """Makes a listener that logs faults at WARNING and other leases at DEBUG, by default to the logger "idgen".

    Each record has the `Event` as its attribute `idgen_event`.
    """
    log = logger or logging.getLogger("idgen")

    def listener(event: Event) -> None:
        if event.phase is Phase.BEFORE:
            return
        work = event.type.name.lower() + (f" of {event.name!r}" if event.name else "")
        milliseconds, extra = event.duration_seconds * 1e3, {"idgen_event": event}
        if event.error:
            log.warning("%s failed after %.1f ms: %s", work, milliseconds, event.error, extra=extra)
        elif event.warning:
            log.warning("%s took %.1f ms and got past a fault: %s", work, milliseconds, event.warning, extra=extra)
        elif event.type is not EventType.CHECK:
            log.debug("%s took %.1f ms", work, milliseconds, extra=extra)

    return listener
