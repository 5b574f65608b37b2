"""Makes the calls that may wait for a store, through the library's completion queue.

Tasks, greenlets and the main thread share one queue and its thread, however many they are. Any other caller may block,
so it waits on a queue of its own. Either way the library keeps the request's place in line and its `timeout`.
"""

import atexit
import itertools
import sys
from collections.abc import Callable
from ctypes import c_void_p

from . import _logs
from ._queue import Answer, Queue, SharedQueue
from ._waiting import Outcome, may_block

# Hands a request to the library, with the queue and the tag for its answer. It gives the answer if that came at once.
Ask = Callable[[c_void_p, int], Answer | None]

_tags = itertools.count(1)
# None for an answer means that the shared queue has closed.
_pending: dict[int, Outcome[Answer | None]] = {}


def wait(ask: Ask) -> Answer:
    _logs.expect_lines()
    if not (sys.is_finalizing() or may_block()) and _shared.start():
        pending = _submit(ask)
        if answer := pending.wait() if isinstance(pending, Outcome) else pending:
            return answer.checked()
    return _block(ask)


async def wait_async(ask: Ask) -> Answer:
    _logs.expect_lines()
    if _shared.start():
        pending = _submit(ask)
        if answer := await pending.wait_async() if isinstance(pending, Outcome) else pending:
            return answer.checked()
    return _block(ask)


def _submit(ask: Ask) -> Answer | Outcome[Answer | None]:
    tag = next(_tags)
    outcome = _pending[tag] = Outcome()
    try:
        answer = ask(_shared.pointer, tag)
    except BaseException:
        _pending.pop(tag, None)
        raise
    if answer:
        _pending.pop(tag, None)
    return answer or outcome


def _block(ask: Ask) -> Answer:
    own = Queue()
    try:
        return (ask(own.pointer, 0) or own.wait()).checked()
    finally:
        own.free()


def _deliver(answer: Answer) -> None:
    if outcome := _pending.pop(answer.tag, None):
        outcome.set(answer)


_shared = SharedQueue(_deliver)


@atexit.register
def _close() -> None:
    """A later exit handler may be waiting for one of these callers, so they ask again, on queues of their own."""
    _shared.close()
    for outcome in _pending.copy().values():
        outcome.set(None)
