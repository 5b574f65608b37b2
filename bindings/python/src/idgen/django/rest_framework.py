"""Sends 64-bit keys whole through Django REST framework. JavaScript rounds a JSON number above 2^53.

The framework's own COERCE_BIGINT_TO_STRING does this for a model's columns, but not for its relations.
"""

import functools
from typing import TYPE_CHECKING, Any

from django.core.exceptions import FieldDoesNotExist
from django.db import models

if TYPE_CHECKING:
    _Base = Any
else:
    _Base = object

__all__ = ["BigIntegersAsStrings"]


class BigIntegersAsStrings(_Base):  # type: ignore[misc]
    """A mixin for a `ModelSerializer`. It writes each BIGINT, and each relation to one, as a string."""

    def build_field(self, name: str, info: Any, model: type[models.Model], depth: int) -> tuple[type, dict[str, Any]]:
        kind, options = super().build_field(name, info, model, depth)
        if depth and name in info.relations:
            return type(kind.__name__, (BigIntegersAsStrings, kind), {}), options
        return _writing_strings(kind) if _holds_big_integer(name, info, model) else kind, options


def _holds_big_integer(name: str, info: Any, model: type[models.Model]) -> bool:
    field: Any
    if name in info.reverse_relations:
        field = info.reverse_relations[name].related_model._meta.pk
    else:
        try:
            field = model._meta.pk if name == "pk" else model._meta.get_field(name)
        except FieldDoesNotExist:
            return False
    while hasattr(field, "target_field"):
        field = field.target_field
    return isinstance(field, models.BigIntegerField)


@functools.cache
def _writing_strings(kind: Any) -> type:
    def to_representation(self: Any, value: Any) -> Any:
        written = kind.to_representation(self, value)
        return str(written) if isinstance(written, int) else written

    return type(kind.__name__, (kind,), {"to_representation": to_representation})
