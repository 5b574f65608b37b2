"""Model fields for Django that draw an ID when their row is saved.

class Order(models.Model):
    id = IdField("orders", primary_key=True)

The config is `settings.IDGEN_CONFIG`, or else $IDGEN_CONFIG. Nothing is opened before the first draw.
"""

import os
import uuid
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.core.signals import setting_changed
from django.db import models
from django.dispatch import receiver

from .. import _native
from .._errors import Error, InvalidError
from .._generator import Generator
from .._sequence import Sequence
from ._drawn import DrawnField

__all__ = ["IdField", "IntegerIdField", "TextIdField", "UuidIdField", "generator"]

if TYPE_CHECKING:
    _BigIntegerField = models.BigIntegerField[int | None, int]
    _CharField = models.CharField[str | None, str]
    _IntegerField = models.IntegerField[int | None, int]
    _UUIDField = models.UUIDField[uuid.UUID | str | None, uuid.UUID]
else:
    _BigIntegerField, _CharField = models.BigIntegerField, models.CharField
    _IntegerField, _UUIDField = models.IntegerField, models.UUIDField

_SETTING = "IDGEN_CONFIG"

# The generators by their config, with a further level inside each override_settings.
_levels: list[dict[str | None, Generator]] = [{}]


def generator() -> Generator:
    """The lazy generator that the fields draw from, for its metrics, a listener, or draws of your own."""
    config = getattr(settings, _SETTING, None) or None
    if not isinstance(config, str | None):
        kind = type(config).__name__
        raise ImproperlyConfigured(f'settings.{_SETTING} must be a str such as "file:./ids", not a {kind}')
    generators = _levels[-1]
    return generators.get(config) or generators.setdefault(config, Generator(config, lazy=True))


@receiver(setting_changed)
def _follow_override(setting: str, enter: bool, **_: object) -> None:
    if setting != _SETTING:
        return
    if enter:
        _levels.append({})
        return
    # The last level is replaced if this module was first imported inside the override.
    ended, _levels[:] = _levels[-1], _levels[:-1] or [{}]
    for each in ended.values():
        each.close()


def _has_config() -> bool:
    return bool(getattr(settings, _SETTING, None) or _SETTING in os.environ)


class _Field(DrawnField):
    def _ids(self) -> Generator:
        if not _has_config():
            raise ImproperlyConfigured(f'{self} needs settings.{_SETTING} or ${_SETTING}, such as "file:./ids"')
        return generator()


class _NarrowField(_Field):
    """A field that only some sequences suit. `check` tries its sequence in memory, so it needs no store."""

    def check(self, **options: Any) -> list[checks.CheckMessage]:
        problems = super().check(**options)
        try:
            if _has_config():
                self._try(Sequence(generator()._opener.copy_in_memory(), self.sequence))
        except InvalidError as error:
            problems.append(checks.Error(str(error), obj=self, id="idgen.E002"))
        except (Error, ImproperlyConfigured) as error:
            # A build step may run commands without the variables that the config needs.
            problems.append(checks.Warning(f"The sequence cannot be checked: {error}", obj=self, id="idgen.W001"))
        return problems

    def _try(self, sequence: Sequence) -> None:
        raise NotImplementedError


class IdField(_Field, _BigIntegerField):
    """A BIGINT that is drawn from the named sequence if it is None when its row is saved."""

    def _draw(self) -> int:
        return self._ids().next(self.sequence)


class IntegerIdField(_NarrowField, _IntegerField):
    """Like `IdField`, for a 32-bit column. The sequence's `max_id` must fit."""

    def _try(self, sequence: Sequence) -> None:
        sequence._refuse_above(2**31 - 1, str(self))

    def _draw(self) -> int:
        # A server runs no checks, and a database that clipped the number could make two IDs alike.
        self._try(sequence := self._ids().sequence(self.sequence))
        return sequence.next()


class UuidIdField(_NarrowField, _UUIDField):
    """Like `IdField`, for a UUID. The sequence must have `kind=time format={uuid7}`."""

    def _try(self, sequence: Sequence) -> None:
        sequence.next_uuid()

    def _draw(self) -> uuid.UUID:
        return self._ids().next_uuid(self.sequence)


class TextIdField(_Field, _CharField):
    """A VARCHAR that is drawn from the named sequence, by its `format`, if it is empty when its row is saved."""

    def _default_options(self) -> dict[str, Any]:
        return super()._default_options() | {"max_length": _native.MAX_TEXT - 1}

    def _draw(self) -> str:
        text = self._ids().next_text(self.sequence)
        # A database that cut the text short could make two IDs alike.
        if self.max_length is not None and len(text) > self.max_length:
            raise InvalidError(f"the ID {text!r} is too long for {self}, whose max_length is {self.max_length}")
        return text
