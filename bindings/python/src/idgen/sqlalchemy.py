"""A column default for SQLAlchemy that suits the column's type, and refuses a sequence that does not.

id: Mapped[int] = mapped_column(BigInteger, primary_key=True, default=DrawnFrom(ids.sequence("orders")))
"""

import contextlib
from typing import Any

from sqlalchemy import BigInteger, Column, Integer, SmallInteger, String, TypeDecorator, Uuid, event
from sqlalchemy.dialects import mysql

from ._errors import ConfigError, InvalidError
from ._sequence import Sequence

__all__ = ["DrawnFrom"]

# The first that a column's type is an instance of gives its width.
_BITS = [(BigInteger, 64), (mysql.TINYINT, 8), (SmallInteger, 16), (mysql.MEDIUMINT, 24), (Integer, 32)]


class DrawnFrom:
    """Draws a number, a text or a UUID from `sequence`, for each row that is inserted without one."""

    def __init__(self, sequence: Sequence) -> None:
        if not isinstance(sequence, Sequence):
            raise TypeError(f"DrawnFrom needs a Sequence from Generator.sequence(name), not {type(sequence).__name__}")
        self._sequence = sequence

    def __call__(self, context: Any) -> object:
        column = context.current_column
        if getattr(context.compiled.statement, "select", None) is not None:
            raise InvalidError(f"INSERT ... FROM SELECT would give every row the same {column}: select a value for it")
        return _draw(self._sequence, column)


def _draw(sequence: Sequence, column: Column[Any]) -> object:
    kind = column.type
    while isinstance(kind, TypeDecorator):
        kind = kind.impl_instance
    if isinstance(kind, Uuid):
        return sequence.next_uuid() if kind.as_uuid else str(sequence.next_uuid())
    # A database that cut a text short or clipped a number could make two IDs alike.
    if isinstance(kind, String):
        text = sequence.next_text()
        if kind.length is not None and len(text) > kind.length:
            raise InvalidError(f"the ID {text!r} is too long for {column}, whose length is {kind.length}")
        return text
    if (bits := next((bits for each, bits in _BITS if isinstance(kind, each)), 64)) < 64:
        sequence._refuse_above(2 ** (bits if getattr(kind, "unsigned", False) else bits - 1) - 1, str(column))
    return sequence.next()


@event.listens_for(Column, "after_parent_attach")
def _check(column: Column[Any], _: object) -> None:
    """Tries a draw in memory as the table is defined. A config that cannot be read yet is left to the first draw."""
    if isinstance(default := getattr(column.default, "arg", None), DrawnFrom):
        with contextlib.suppress(ConfigError):
            _draw(default._sequence._copy_in_memory(), column)
