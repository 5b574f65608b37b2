"""Runs tests on the real config's sections, with no store and no password.

with idgen.testing.in_memory(now="2026-12-25"):
    assert ids.next_text("invoices") == "INV-2026-000001"
"""

import datetime
import functools
import inspect
import unittest
from collections.abc import Callable
from typing import Any, TypeVar

from . import _native
from ._errors import ConfigError
from ._handle import Handle, InMemory
from ._opener import Opener

__all__ = ["in_memory"]

_Test = TypeVar("_Test", bound=Callable[..., Any])


class in_memory:
    """Moves every generator of the process to an empty `store=memory:`, and back afterwards.

    It is a context manager, and a decorator for a test function or a `unittest.TestCase` class. `now` fixes the time: a
    date, a datetime with a zone, or text such as "2026-12-25T12:00:00Z". No other thread may draw as it begins or ends.
    """

    def __init__(self, *, now: datetime.date | str | None = None) -> None:
        text = now.isoformat() if isinstance(now, datetime.date) else now
        self._setting = InMemory(None if text is None else _native.c_text(text, "time `now`", ConfigError))
        self._outer: list[tuple[InMemory | None, dict[Opener, Handle | None]]] = []

    def __enter__(self) -> None:
        outer, Opener.in_memory = Opener.in_memory, self._setting
        self._outer.append((outer, {opener: opener.swap(None) for opener in list(Opener.every)}))

    def __exit__(self, *_: object) -> None:
        Opener.in_memory, handles = self._outer.pop()
        for opener in list(Opener.every):
            if used := opener.swap(handles.get(opener)):
                used.close()

    def __call__(self, test: _Test) -> _Test:
        if isinstance(test, type):
            self._around_class(test)
            return test

        def run(*arguments: Any, **options: Any) -> Any:
            with self:
                return test(*arguments, **options)

        async def run_async(*arguments: Any, **options: Any) -> Any:
            with self:
                return await test(*arguments, **options)

        wrapper: Any = functools.wraps(test)(run_async if inspect.iscoroutinefunction(test) else run)
        return wrapper  # type: ignore[no-any-return]

    def _around_class(self, case: Any) -> None:
        """One store serves the whole class, whose rows from `setUpTestData` would clash with IDs that began again."""
        if not issubclass(case, unittest.TestCase):
            raise TypeError(f"{case.__name__} is no unittest.TestCase: mark it with pytest.mark.idgen instead")
        set_up = case.setUpClass.__func__

        def set_up_in_memory(cls: Any) -> None:
            # A decorated subclass has entered its own by the time that it calls its parent's `setUpClass`.
            if cls._idgen_in_memory is self:
                self.__enter__()
                cls.addClassCleanup(self.__exit__)
            set_up(cls)

        case._idgen_in_memory, case.setUpClass = self, classmethod(set_up_in_memory)
