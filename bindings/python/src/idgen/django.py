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
from django.db.models.signals import pre_save
from django.dispatch import receiver

from . import _native
from ._errors import InvalidError
from ._generator import Generator

__all__ = ["IdField", "TextIdField", "generator"]

if TYPE_CHECKING:
    _Field = models.Field[Any, Any]
    _BigIntegerField = models.BigIntegerField[int | None, int]
    _CharField = models.CharField[str | None, str]
else:
    _Field, _BigIntegerField, _CharField = models.Field, models.BigIntegerField, models.CharField

_SETTING = "IDGEN_CONFIG"
_EMPTY = (None, "")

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


class _DrawnField(_Field):
    """Behaves as Django's auto fields do: it is None until the row is saved, and keeps a value that it is given."""

    empty_strings_allowed = False
    non_db_attrs = (*models.Field.non_db_attrs, "sequence")

    def __init__(self, sequence: str, **options: Any) -> None:
        _native.c_text(sequence, "name of the sequence")
        self.sequence = sequence
        super().__init__(**(self._default_options() | options))

    def deconstruct(self) -> Any:
        name, path, arguments, options = super().deconstruct()
        for option, default in self._default_options().items():
            if getattr(self, option) == default:
                options.pop(option, None)
            else:
                options[option] = getattr(self, option)
        return name, path, arguments, options | {"sequence": self.sequence}

    def get_pk_value_on_save(self, instance: models.Model) -> Any:
        """bulk_create and loaddata need the key now. save must not have it yet, or it would try an UPDATE first."""
        return None if vars(instance._state).pop("idgen_is_saving", False) else self._draw_checked()

    def pre_save(self, model_instance: models.Model, add: bool) -> Any:
        if self.primary_key:
            vars(model_instance._state).pop("idgen_is_saving", None)
        if getattr(model_instance, self.attname) in _EMPTY:
            setattr(model_instance, self.attname, self._draw_checked())
        return getattr(model_instance, self.attname)

    def _default_options(self) -> dict[str, Any]:
        return {"blank": True, "editable": False}

    def _draw_checked(self) -> Any:
        ids = generator()
        if not (getattr(settings, _SETTING, None) or _SETTING in os.environ):
            raise ImproperlyConfigured(f'{self} needs settings.{_SETTING} or ${_SETTING}, such as "file:./ids"')
        return self._draw(ids)

    def _draw(self, ids: Generator) -> Any:
        raise NotImplementedError


@receiver(pre_save)
def _note_save(instance: models.Model, raw: bool, **_: object) -> None:
    """Only save sends this signal, so it tells `get_pk_value_on_save` who is calling. A raw save skips `pre_save`."""
    keys = (field for field in instance._meta.concrete_fields if field.primary_key and isinstance(field, _DrawnField))
    if not raw and any(vars(instance).get(key.attname) is None for key in keys):
        vars(instance._state)["idgen_is_saving"] = True


class IdField(_DrawnField, _BigIntegerField):
    """A BIGINT that is drawn from the named sequence if it is None when its row is saved."""

    def _draw(self, ids: Generator) -> int:
        return ids.next(self.sequence)


class TextIdField(_DrawnField, _CharField):
    """A VARCHAR that is drawn from the named sequence, by its `format`, if it is empty when its row is saved."""

    def _default_options(self) -> dict[str, Any]:
        return super()._default_options() | {"max_length": _native.MAX_TEXT - 1}

    def _draw(self, ids: Generator) -> str:
        text = ids.next_text(self.sequence)
        # A database that cut the text short could make two IDs alike.
        if self.max_length is not None and len(text) > self.max_length:
            raise InvalidError(f"the ID {text!r} is too long for {self}, whose max_length is {self.max_length}")
        return text
