"""Model fields for Django that draw an ID when their row is saved.

class Order(models.Model):
    id = IdField("orders", primary_key=True)

The config is `settings.IDGEN_CONFIG`, or else $IDGEN_CONFIG. Nothing is opened before the first draw.
"""

import os
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.signals import setting_changed
from django.db import models
from django.dispatch import receiver

from .. import _native
from .._errors import InvalidError
from .._generator import Generator
from ._drawn import DrawnField

__all__ = ["IdField", "TextIdField", "generator"]

if TYPE_CHECKING:
    _BigIntegerField = models.BigIntegerField[int | None, int]
    _CharField = models.CharField[str | None, str]
else:
    _BigIntegerField, _CharField = models.BigIntegerField, models.CharField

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


class _Field(DrawnField):
    def _ids(self) -> Generator:
        if not (getattr(settings, _SETTING, None) or _SETTING in os.environ):
            raise ImproperlyConfigured(f'{self} needs settings.{_SETTING} or ${_SETTING}, such as "file:./ids"')
        return generator()


class IdField(_Field, _BigIntegerField):
    """A BIGINT that is drawn from the named sequence if it is None when its row is saved."""

    def _draw(self) -> int:
        return self._ids().next(self.sequence)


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
