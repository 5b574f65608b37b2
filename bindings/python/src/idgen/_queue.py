"""The library's completion queue, through which answers and log lines come."""

import ctypes
from _thread import LockType
from collections.abc import Callable
from typing import NamedTuple

from . import _native, _threads
from ._errors import ClosedError, error_for


class Answer(NamedTuple):
    tag: int
    status: int
    level: int
    id: int
    length: int
    ids: list[int]
    text: str

    @classmethod
    def take(cls, pointer: "ctypes._Pointer[_native.RawAnswer]") -> "Answer | None":
        """Copies an answer, and frees it."""
        if not pointer:
            return None
        try:
            raw = pointer.contents
            ids, text = raw.ids[: raw.count] if raw.ids else [], (raw.text or b"").decode(errors="replace")
            return cls(raw.tag, raw.status, raw.level, raw.id, raw.count, ids, text)
        finally:
            _native.answer_free(pointer)

    def checked(self) -> "Answer":
        if self.status:
            raise error_for(self.status, self.text)
        return self


class Queue:
    def __init__(self) -> None:
        self.pointer = ctypes.c_void_p()
        _native.check(_native.queue_new(self.pointer))

    def wait(self) -> Answer:
        while True:
            pointer = _native.AnswerPointer()
            _native.check(_native.queue_wait(self.pointer, -1, pointer))
            if answer := Answer.take(pointer):
                return answer

    def poll(self) -> Answer | None:
        pointer = _native.AnswerPointer()
        _native.check(_native.queue_poll(self.pointer, 0, pointer))
        return Answer.take(pointer)

    def free(self) -> None:
        _native.queue_free(self.pointer)


class SharedQueue(Queue):
    """A queue that lasts as long as the interpreter. In each process, one thread hands its answers to `deliver`."""

    def __init__(self, deliver: Callable[[Answer], object]) -> None:
        super().__init__()
        self.is_closed = False
        self._deliver = deliver
        self._readers = _threads.PerProcess(list[LockType])

    def start(self) -> bool:
        """False if no thread reads the queue, and none can be started."""
        if self.is_closed:
            return False
        if not (readers := self._readers.get()) and (reader := _threads.start(self._read)):
            readers.append(reader)
        return bool(readers)

    def close(self) -> None:
        """Ends the thread. The queue is not freed, since daemon threads may still use it."""
        self.is_closed = True
        _native.queue_close(self.pointer)
        for reader in self._readers.get():
            _threads.join(reader)

    def _read(self) -> None:
        try:
            while True:
                # Polling keeps the GIL. Beside a busy thread, getting it back would cost each answer 5 ms.
                self._deliver(self.poll() or self.wait())
        except ClosedError:
            pass
