"""A serializer's output, worked out once.

DRF decides afresh for every value where to find it and how to show it, which takes longer than reading the rows did.
The serializers still say what is shown, and the schema is made from them.
"""

from collections.abc import Callable
from functools import cache
from operator import attrgetter, itemgetter, methodcaller
from typing import Any

from rest_framework import serializers as s
from rest_framework.fields import empty

Show = Callable[[Any], Any]

# What these fields' own methods come to, for values that have the declared type. A subclass keeps its method.
_PLAIN: dict[type, Show] = {s.CharField: str, s.UUIDField: str, s.IntegerField: int, s.BooleanField: bool}


@cache
def presenter(shape: type[s.Serializer]) -> Callable[[Any], dict[str, Any]]:
    """Gives what `shape(row).data` does, if each source is an attribute or a key, and none is a method or a link."""
    return _of_serializer(shape())


def _of_serializer(serializer: s.Serializer) -> Callable[[Any], dict[str, Any]]:
    fields = [(name, field, _of_field(field)) for name, field in serializer.fields.items()]
    from_objects = [(name, _whole if f.source == "*" else attrgetter(str(f.source)), show) for name, f, show in fields]
    from_dicts = [(name, _key_of(field), show) for name, field, show in fields]

    def present(row: Any) -> dict[str, Any]:
        parts = from_dicts if isinstance(row, dict) else from_objects
        return {name: None if (value := find(row)) is None else show(value) for name, find, show in parts}

    return present


def _of_field(field: Any) -> Show:
    if isinstance(field, s.Serializer):
        return _of_serializer(field)
    if isinstance(field, s.ListSerializer | s.ListField):
        show = _of_field(field.child)
        return lambda items: [None if item is None else show(item) for item in items]
    return _PLAIN.get(type(field), field.to_representation)


def _whole(row: Any) -> Any:
    return row


def _key_of(field: Any) -> Show:
    key, default = field.source, field.default
    return itemgetter(key) if default is empty else methodcaller("get", key, default)
