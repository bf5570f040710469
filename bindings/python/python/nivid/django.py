"""Model fields that take an ID when their row is first saved.

The Django setting `NIVID` is the path of a settings file, or a `Nivid`. Without it, the file is
found as the command finds it.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.conf import settings
from django.core import checks
from django.core.exceptions import FieldDoesNotExist
from django.core.signals import setting_changed
from django.db import models
from django.dispatch import receiver

from ._columns import fitted, suited
from ._errors import invalid
from ._generator import Generator
from ._nivid import Nivid, open

__all__ = ["NividCharField", "NividField", "NividUUIDField", "ids"]

# Django's fields are generic only to a type checker.
if TYPE_CHECKING:
    _Field = models.Field[Any, Any]
    _BigIntegerField = models.BigIntegerField[Any, int]
    _CharField = models.CharField[Any, str]
    _UUIDField = models.UUIDField[Any, UUID]
else:
    _Field, _BigIntegerField = object, models.BigIntegerField
    _CharField, _UUIDField = models.CharField, models.UUIDField

_shared: dict[str, Nivid] = {}


def ids() -> Nivid:
    """The `Nivid` that the fields use."""
    if "NIVID" not in _shared:
        given = getattr(settings, "NIVID", None)
        if isinstance(given, Mapping):
            raise invalid(
                "the setting NIVID is a dict, which Django would show in its error reports with "
                "any password in it; write NIVID = nivid.from_values({...})"
            )
        _shared.setdefault("NIVID", given if isinstance(given, Nivid) else open(given))
    return _shared["NIVID"]


@receiver(setting_changed)
def _forget(setting: str, **_: object) -> None:
    _shared.pop(setting, None)


# A default of None takes no ID for a form or a migration. And since there is a default, Django
# inserts a new row, where it would otherwise first try to overwrite one with the same ID.
_OPTIONS = {"default": None, "blank": True, "editable": False}


class _Generated(_Field):
    def __init__(self, generator: str, *, key: str | None = None, **options: Any) -> None:
        """`key` names the field of the same model that has the row's shard key or tenant."""
        self.generator, self.key = generator, key
        super().__init__(**{**_OPTIONS, **options})

    def deconstruct(self) -> tuple[str, str, Sequence[Any], dict[str, Any]]:
        name, path, arguments, options = super().deconstruct()
        for option, usual in _OPTIONS.items():
            options.pop(option, None)
            if getattr(self, option) != usual:
                options[option] = getattr(self, option)
        if self.key is not None:
            options["key"] = self.key
        return name, path, arguments, {"generator": self.generator, **options}

    def check(self, **kwargs: Any) -> list[checks.CheckMessage]:
        found = list(super().check(**kwargs))
        if self.key is not None and self._key_field(self.key) is None:
            message = f"key={self.key!r} is no other column of {self.model.__name__}."
            hint = "Name the field that has the row's shard key."
            found.append(checks.Error(message, hint=hint, obj=self, id="nivid.E001"))
        if self.default is not None:
            hint = "Leave out `default`."
            message = "A default would be saved in place of a new ID."
            found.append(checks.Error(message, hint=hint, obj=self, id="nivid.E002"))
        return found

    def get_pk_value_on_save(self, instance: models.Model) -> Any:
        # It is a new row even if it was loaded, and its ID was then cleared to save a copy.
        instance._state.adding = True
        return self._new_id(instance)

    def pre_save(self, model_instance: models.Model, add: bool) -> Any:
        if add and getattr(model_instance, self.attname) in (None, ""):
            setattr(model_instance, self.attname, self._new_id(model_instance))
        return super().pre_save(model_instance, add)

    def _new_id(self, row: models.Model) -> Any:
        key = None if self.key is None else self._key_of(row, self.key)
        return self._next(suited(ids().generator(self.generator), self.unique, self), key)

    def _next(self, generator: Generator, key: Any) -> Any:
        raise NotImplementedError

    def _key_field(self, name: str) -> "models.Field[Any, Any] | None":
        try:
            field = self.model._meta.get_field(name)
        except FieldDoesNotExist:
            return None
        return field if isinstance(field, models.Field) and field.column and field != self else None

    def _key_of(self, row: models.Model, name: str) -> Any:
        """As the column will hold it, so that "007" for an integer column is the key 7."""
        field = self._key_field(name)
        value = None if field is None else getattr(row, field.attname)
        if value is None and isinstance(field, models.ForeignKey) and field.is_cached(row):
            # `bulk_create` has not yet noticed that the other row was saved.
            value = getattr(getattr(row, field.name), field.target_field.attname, None)
        if field is None or value is None or hasattr(value, "resolve_expression"):
            raise invalid(f"{self} takes its key from {name}; give that a plain value first")
        value = field.get_prep_value(value)
        return str(value) if isinstance(value, UUID) else value


class NividField(_Generated, _BigIntegerField):
    """A 64-bit integer from a Snowflake or a counter."""

    def _next(self, generator: Generator, key: Any) -> int:
        return generator.next_int(key)


class NividCharField(_Generated, _CharField):
    """An ID of any kind, as text."""

    def _next(self, generator: Generator, key: Any) -> str:
        return fitted(generator.next(key), self.max_length, self)


class NividUUIDField(_Generated, _UUIDField):
    """A UUID, or the bits of a ULID."""

    def __init__(self, generator: str = "uuid7", **options: Any) -> None:
        if "key" in options:
            raise TypeError("a UUID has no key; leave that out")
        super().__init__(generator, **options)

    def _next(self, generator: Generator, key: Any) -> UUID:
        return generator.next_uuid()
