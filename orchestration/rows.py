"""The ORM's statements, compiled once.

Building and compiling a queryset costs ten times as much as running it, and a run makes the same few hundred queries
every time. Django still writes the SQL and converts the values; only the repetition is taken out. No signal is sent.
"""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import cache, lru_cache
from typing import Any, Generic, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, JSONField, Model, QuerySet
from django.db.models.base import ModelState

M = TypeVar("M", bound=Model)
R = TypeVar("R")

REMEMBERED = 256
_decode = json.JSONDecoder().raw_decode
_PLAIN = {str, int, float, bool, type(None)}


class _Thread(threading.local):
    """Django's own lookup of the thread's connection costs as much as a short query."""

    def __init__(self) -> None:
        self.database: Any = connections[DEFAULT_DB_ALIAS]


_thread = _Thread()


class _Parameter(Expression):
    def __init__(self, position: int) -> None:
        super().__init__()
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


class prepared(Generic[R]):
    """Wraps a function that makes a queryset from ids, names, numbers or times. Calling it gives the rows, as a list.

    The function runs once, on placeholders, so it may use its arguments only as the values of lookups.
    The queryset gives whole rows of one model, or is a `values_list` of tuples.
    """

    def __init__(self, query: Callable[..., "QuerySet[Any, R]"]) -> None:
        self.query = query
        self.compiled: Callable[..., list[R]] | None = None

    def __call__(self, *values: Any) -> list[R]:
        if self.compiled is None:
            self.compiled = _compile(self.query(*map(_Parameter, range(len(values)))))
        return self.compiled(values)


def _compile(queryset: "QuerySet[Any, Any]") -> Callable[..., list[Any]]:
    compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
    sql, template = compiler.as_sql()
    columns = [column for column, _, _ in compiler.select]
    converters = [
        (i, _converter(convert, column))
        for i, (each, column) in compiler.get_converters(columns).items()
        for convert in each
    ]
    whole_rows = queryset.query.default_cols
    names = [alias or column.target.attname for column, _, alias in compiler.select] if whole_rows else None

    def run(values: tuple[Any, ...]) -> list[Any]:
        bound = [_adapt(values[slot.position]) if isinstance(slot, _Parameter) else slot for slot in template]
        found = list(map(list, _run(sql, [bound], fetch=True)))
        for row in found:
            for i, convert in converters:
                if row[i] is not None:
                    row[i] = convert(row[i])
        return [_instance(queryset.model, names, row) if names else tuple(row) for row in found]

    return run


def _run(sql: str, values: list[list[Any]], *, fetch: bool = False) -> Any:
    """Within a transaction, Django's wrappers around a cursor have nothing to add, and take longer than a query."""
    database = _thread.database
    bare = database.in_atomic_block and not (database.needs_rollback or database.queries_logged)
    with database.wrap_database_errors:
        cursor = database.create_cursor() if bare else database.cursor()
        try:
            cursor.execute(sql, values[0]) if len(values) == 1 else cursor.executemany(sql, values)
            return cursor.fetchall() if fetch else None
        finally:
            cursor.close()


def _converter(convert: Callable[..., Any], column: Any) -> Callable[[Any], Any]:
    """A step reads the same ids and times as the one before it. JSON can be changed in place, so it is not kept."""
    if type(column.output_field) is JSONField:
        return lambda text: _decode(text)[0]
    return lru_cache(REMEMBERED)(lambda value: convert(value, column, _thread.database))


@lru_cache(REMEMBERED, typed=True)
def _adapt_id_or_time(value: UUID | datetime) -> Any:
    database = _thread.database
    if isinstance(value, UUID):
        return value if database.features.has_native_uuid_field else value.hex
    return database.ops.adapt_datetimefield_value(value)


def _adapt(value: Any) -> Any:
    return _adapt_id_or_time(value) if isinstance(value, UUID | datetime) else value


def _instance(model: type[M], names: list[str], values: list[Any]) -> M:
    row = model.__new__(model)
    vars(row).update(zip(names, values, strict=True), _state=ModelState())
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


@cache
def _by_key(model: type[Model]) -> prepared[Any]:
    return prepared(lambda pk: model._base_manager.filter(pk=pk).order_by())


def find(model: type[M], pk: Any) -> M | None:
    return next(iter(_by_key(model)(pk)), None)


def get(model: type[M], pk: Any) -> M:
    if (row := find(model, pk)) is None:
        raise model.DoesNotExist(f"There is no {model._meta.verbose_name} {pk}.")  # type: ignore[attr-defined]
    return row


def refresh(row: Model) -> None:
    adopt(row, get(type(row), row.pk))


def adopt(row: M, stored: M) -> None:
    """Give the row the columns of a later reading. The related objects that it holds stay."""
    vars(row).update(vars(stored), _state=row._state)


def insert(rows: Sequence[Model]) -> None:
    """Store new rows of one model. They are not told an id that the database chooses."""
    if rows:
        insert_values(type(rows[0]), [vars(row) for row in rows])
        for row in rows:
            row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def insert_values(model: type[Model], rows: Sequence[Mapping[str, Any]]) -> None:
    """Store rows that nobody needs as objects. Each has a value for every column."""
    _execute(*_insert_statement(model), rows)


def update(row: Model, **fields: Any) -> None:
    """Set these fields, on the object and in the database."""
    for name, value in fields.items():
        setattr(row, name, value)
    _execute(*_update_statement(type(row), tuple(fields)), [vars(row)])


@cache
def _insert_statement(model: type[Model]) -> tuple[str, list["Field[Any, Any]"]]:
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    return f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES ({", ".join(["%s"] * len(fields))})', fields


@cache
def _update_statement(model: type[Model], names: tuple[str, ...]) -> tuple[str, list[Any]]:
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    columns, key = ", ".join(f'"{field.column}" = %s' for field in fields), model._meta.pk
    return f'UPDATE "{model._meta.db_table}" SET {columns} WHERE "{key.column}" = %s', [*fields, key]


def _execute(sql: str, fields: list[Any], rows: Sequence[Mapping[str, Any]]) -> None:
    _run(sql, [[_stored(field, row[field.attname]) for field in fields] for row in rows])


def _stored(field: Any, value: Any) -> Any:
    if type(field) is JSONField:
        return None if value is None else _thread.database.ops.adapt_json_value(value, field.encoder)
    if (kind := type(value)) in _PLAIN:
        return value
    return _adapt_id_or_time(value) if kind in (UUID, datetime) else field.get_db_prep_save(value, _thread.database)
