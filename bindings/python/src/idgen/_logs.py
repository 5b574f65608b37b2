"""Passes the library's log lines to the logger "idgen".

They have a queue and a thread of their own, so that a slow handler holds up no draw.
"""

import atexit
import logging
import sys

from . import _gevent, _native
from ._queue import Answer, SharedQueue

_LEVELS = {1: logging.INFO, 2: logging.WARNING, 3: logging.ERROR}


def follow(generator: object) -> None:
    if not _lines.is_closed:
        _native.check(_native.log_to(generator, _lines.pointer, 0))


def expect_lines() -> None:
    """Called before each visit to a store, since a server may fork or monkey-patch at any time before that."""
    if not sys.is_finalizing():
        _gevent.note_main_hub()
        _lines.start()


def _log(line: Answer) -> None:
    try:
        # Looked up only now, since dictConfig disables the loggers that exist when it runs.
        logging.getLogger("idgen").log(_LEVELS.get(line.level, logging.WARNING), "%s", line.text)
    except Exception:  # noqa: BLE001 (a faulty handler or filter must not end the thread)
        sys.excepthook(*sys.exc_info())


def _deliver(line: Answer) -> None:
    if not _gevent.spawn_in_main_thread(lambda: _log(line)):
        _log(line)


_lines = SharedQueue(_deliver)


@atexit.register
def _close() -> None:
    while line := _lines.poll():
        _log(line)
    _lines.close()
