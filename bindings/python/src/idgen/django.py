"""Model fields for Django that draw an ID when their row is saved.

class Order(models.Model):
    id = IdField("orders", primary_key=True)

The config is `settings.IDGEN_CONFIG`, or else $IDGEN_CONFIG. Nothing is opened before the first draw.
"""

import os
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.core.signals import setting_changed
from django.db import IntegrityError, models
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

    def __init__(self, sequence: str, verbose_name: Any = None, **options: Any) -> None:
        _native.c_text(sequence, "name of the sequence")
        self.sequence = sequence
        super().__init__(verbose_name, **(self._default_options() | options))

    def check(self, **options: Any) -> list[checks.CheckMessage]:
        # Not refused in __init__, since a migration may give a default for the rows that exist.
        problems = super().check(**options)
        if self.default not in (models.NOT_PROVIDED, *_EMPTY) or "db_default" in self.deconstruct()[3]:
            message = "A field with a default never draws from its sequence."
            problems.append(checks.Error(message, hint="Remove the default.", obj=self, id="idgen.E001"))
        return problems

    def deconstruct(self) -> Any:
        name, path, arguments, options = super().deconstruct()
        for option, default in self._default_options().items():
            if getattr(self, option) == default:
                options.pop(option, None)
            else:
                options[option] = getattr(self, option)
        return name, path, arguments, options | {"sequence": self.sequence}

    def get_pk_value_on_save(self, instance: models.Model) -> Any:
        """bulk_create needs the key now. save must not have it yet, or it would try an UPDATE first."""
        return None if _notes(instance).pop("idgen_is_saving", False) else self._fill(instance)

    def pre_save(self, model_instance: models.Model, add: bool) -> Any:
        if self.primary_key:
            _notes(model_instance).pop("idgen_is_saving", None)
        value = getattr(model_instance, self.attname)
        return self._fill(model_instance) if value in _EMPTY else value

    def _prepare_key(self, instance: models.Model, raw: bool, using: str) -> None:
        """Keeps a save from overwriting an old row, which may have a drawn key if the sequence was not advanced."""
        key = vars(instance).get(self.attname)
        if key is None:
            if not raw:
                _notes(instance)["idgen_is_saving"] = True
                return
            if self is not instance._meta.pk:
                return
            # loaddata's raw save skips `pre_save`.
            key = self._fill(instance)
        # With a key, Django tries an UPDATE first. A drawn key gets here from loaddata, or after its INSERT failed.
        is_unsaved_draw = instance._state.adding and key == _notes(instance).get(f"idgen_drawn_{self.attname}")
        if is_unsaved_draw and self.model._base_manager.using(using).filter(pk=key).exists():
            raise IntegrityError(
                f"{self} drew {key!r}, which a row has already: advance the sequence {self.sequence!r} past the rows, "
                "and set this object's key to None"
            )

    def _fill(self, instance: models.Model) -> Any:
        if not (getattr(settings, _SETTING, None) or _SETTING in os.environ):
            raise ImproperlyConfigured(f'{self} needs settings.{_SETTING} or ${_SETTING}, such as "file:./ids"')
        drawn = self._draw(generator())
        setattr(instance, self.attname, drawn)
        if self.primary_key:
            _notes(instance)[f"idgen_drawn_{self.attname}"] = drawn
            # Django clears this once the row is in. A copy of a loaded row would otherwise pass for saved.
            instance._state.adding = True
        return drawn

    def _default_options(self) -> dict[str, Any]:
        return {"blank": True, "editable": False}

    def _draw(self, ids: Generator) -> Any:
        raise NotImplementedError


def _notes(instance: models.Model) -> dict[str, Any]:
    """What the fields remember of an object. It lies beside Django's own state, apart from the model's attributes."""
    return vars(instance._state)


@receiver(pre_save)
def _prepare_keys(instance: models.Model, raw: bool, using: str, **_: object) -> None:
    """save and loaddata send this signal, and bulk_create does not."""
    for field in instance._meta.concrete_fields:
        if field.primary_key and isinstance(field, _DrawnField):
            field._prepare_key(instance, raw, using)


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
