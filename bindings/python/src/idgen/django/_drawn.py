"""Keeps a drawn value from being taken for an old row's, which has the same one if the sequence was not advanced.

A plain INSERT fails on such a clash. But `save` with a key, `bulk_update` and an upsert would overwrite the old row. So
each object remembers what it drew, and those calls look for a clash first.
"""

import functools
import inspect
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import django
from django.core import checks
from django.db import IntegrityError, models, router
from django.db.models.signals import pre_save
from django.dispatch import receiver

from .. import _native

if TYPE_CHECKING:
    _Field = models.Field[Any, Any]
else:
    _Field = models.Field

if not hasattr(models.Field, "non_db_attrs"):
    raise ImportError(f"idgen.django needs Django 4.2 or later, not {django.__version__}")

_EMPTY = (None, "")
# Objects in one query. SQLite may allow only 999 parameters, and each column of a unique index takes one for each.
_BATCH = 200


class DrawnField(_Field):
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
        return None if _notes(instance).pop(f"idgen_saving_{self.attname}", False) else self._fill(instance)

    def pre_save(self, model_instance: models.Model, add: bool) -> Any:
        _notes(model_instance).pop(f"idgen_saving_{self.attname}", None)
        value = getattr(model_instance, self.attname)
        return self._fill(model_instance) if value in _EMPTY else value

    def _default_options(self) -> dict[str, Any]:
        return {"blank": True, "editable": False}

    def _draw(self) -> Any:
        raise NotImplementedError

    @functools.cached_property
    def _is_key(self) -> bool:
        return self.primary_key or self in _key_fields(self.model)

    def _fill(self, instance: models.Model) -> Any:
        drawn = self._draw()
        setattr(instance, self.attname, drawn)
        _notes(instance)[f"idgen_drawn_{self.attname}"] = drawn
        if self._is_key:
            # Django clears this once the row is in. A copy of a loaded row would otherwise pass for saved.
            instance._state.adding = True
        return drawn

    def _is_unsaved_draw(self, instance: models.Model) -> bool:
        value = vars(instance).get(self.attname)
        return (
            instance._state.adding
            and value is not None
            and value == _notes(instance).get(f"idgen_drawn_{self.attname}")
        )

    def _unique_indexes(self) -> list[list[_Field]]:
        """The columns of each unique index that this field is in."""
        meta = self.model._meta
        names = [*meta.unique_together, *(each.fields for each in meta.total_unique_constraints)]
        indexes: list[Any] = [_key_fields(self.model), *([meta.get_field(name) for name in each] for each in names)]
        return [[self]] if self.unique else [list(index) for index in indexes if self in index]

    def _in_rows(self, objects: Sequence[models.Model], using: str) -> set[Any]:
        """Those of the objects' values that rows have."""
        found: set[Any] = set()
        for index in self._unique_indexes():
            for start in range(0, len(objects), _BATCH):
                rows = self.model._base_manager.using(using).order_by()
                for column in index:
                    values = [getattr(each, column.attname) for each in objects[start : start + _BATCH]]
                    # A column that is not known yet is left out, which can only find more rows.
                    if not any(value is None or hasattr(value, "resolve_expression") for value in values):
                        rows = rows.filter(**{f"{column.attname}__in": values})
                found.update(rows.values_list(self.attname, flat=True))
        return found

    def _refuse_clash(self, objects: Sequence[models.Model], using: str) -> None:
        if taken := self._in_rows(objects, using):
            raise IntegrityError(
                f"{self} drew {min(taken)!r}, which a row has already: advance the sequence {self.sequence!r} past "
                f"the rows, and set this object's {self.name} to None"
            )


def _notes(instance: models.Model) -> dict[str, Any]:
    """What the fields remember of an object. It lies beside Django's own state, apart from the model's attributes."""
    return vars(instance._state)


def _key_fields(model: type[models.Model]) -> Sequence[Any]:
    """The primary key, or the parts of a composite one, which Django has from 5.2."""
    return getattr(model._meta, "pk_fields", [model._meta.pk])


def _drawn_fields(model: type[models.Model]) -> Iterator[DrawnField]:
    return (field for field in model._meta.concrete_fields if isinstance(field, DrawnField))


@receiver(pre_save)
def _prepare_keys(instance: models.Model, raw: bool, using: str, **_: object) -> None:
    """save and loaddata send this signal, and bulk_create does not."""
    for field in _drawn_fields(type(instance)):
        if not field._is_key:
            continue
        if vars(instance).get(field.attname) is None:
            if not raw:
                _notes(instance)[f"idgen_saving_{field.attname}"] = True
            elif field in _key_fields(type(instance)):
                # loaddata's raw save skips `pre_save`.
                field._fill(instance)
        # With a key, Django tries an UPDATE first. A drawn key gets here from loaddata, or after its INSERT failed.
        if field._is_unsaved_draw(instance):
            field._refuse_clash([instance], using)


# Django tells a field nothing of these two calls, and a manager of ours would guard only those who remember to use it.
_bulk_create, _bulk_update = models.QuerySet.bulk_create, models.QuerySet.bulk_update


@functools.wraps(_bulk_create)
def _guarded_bulk_create(self: Any, objs: Any, *arguments: Any, **options: Any) -> Any:
    if not (fields := list(_drawn_fields(self.model))):
        return _bulk_create(self, objs, *arguments, **options)
    given = inspect.signature(_bulk_create).bind(self, objs, *arguments, **options).arguments
    if not (given.get("update_conflicts") or given.get("ignore_conflicts")):
        return _bulk_create(self, objs, *arguments, **options)
    objs, using = list(objs), _database_to_write(self)
    drawn: dict[DrawnField, list[models.Model]] = {}
    for field in fields:
        drawn[field] = [each for each in objs if getattr(each, field.attname) in _EMPTY or field._is_unsaved_draw(each)]
        for each in drawn[field]:
            field.pre_save(each, add=True)
        field._refuse_clash(drawn[field], using)
    created = _bulk_create(self, objs, *arguments, **options)
    # An object that met a row by another unique field was not inserted, so no row has what it drew.
    kept = {field: field._in_rows(objects, using) for field, objects in drawn.items()}
    inserted = {id(each) for field in drawn for each in drawn[field] if getattr(each, field.attname) in kept[field]}
    for field in sorted(drawn, key=lambda field: not field._is_key):
        for each in drawn[field]:
            # No query can tell whose a value is that is not unique, so the object's other values speak for it.
            if not (getattr(each, field.attname) in kept[field] if field._unique_indexes() else id(each) in inserted):
                _take_back(field, each)
    return created


def _take_back(field: DrawnField, instance: models.Model) -> None:
    if field._is_key or any(getattr(instance, key.attname) is None for key in _key_fields(type(instance))):
        setattr(instance, field.attname, None)
        instance._state.adding = True
    else:
        # The object stands for the old row. Deferred, the field reads that row's value, and `save` leaves it alone.
        delattr(instance, field.attname)


@functools.wraps(_bulk_update)
def _guarded_bulk_update(self: Any, objs: Any, *arguments: Any, **options: Any) -> Any:
    for field in _drawn_fields(self.model):
        if field._is_key:
            objs = tuple(objs)
            field._refuse_clash([each for each in objs if field._is_unsaved_draw(each)], _database_to_write(self))
    return _bulk_update(self, objs, *arguments, **options)


def _database_to_write(rows: Any) -> str:
    database: str = rows._db or router.db_for_write(rows.model, **rows._hints)
    return database


models.QuerySet.bulk_create = _guarded_bulk_create  # type: ignore[method-assign]
models.QuerySet.bulk_update = _guarded_bulk_update  # type: ignore[method-assign]
