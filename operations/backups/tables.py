"""The tables as they were after given migrations, and their rows as JSON that either database takes.

A value has the form in which SQLite stores it, which PostgreSQL also reads, except for a duration's count of
microseconds. Bytes are in base 64.
"""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import AutoField, BinaryField, CharField, DurationField, JSONField, Model

from jarvis_project.secrets import storable
from orchestration.schema import Step

BATCH_BYTES = 2**20
MICROSECOND = timedelta(microseconds=1)
_UNSTORABLE_ESCAPE = re.compile(r"\\u(0000|d[89a-f])", re.IGNORECASE)


def _plain(value: object) -> str | int:
    match value:
        case bytes():
            return b64encode(value).decode()
        case UUID():
            return value.hex
        case datetime():
            return str(value.astimezone(UTC).replace(tzinfo=None))
        case date() | time():
            return str(value)
        case timedelta():
            return value // MICROSECOND
    raise TypeError(f"A backup has no form for {type(value).__name__}.")


_encode = json.JSONEncoder(default=_plain, separators=(",", ":")).encode


class Table:
    def __init__(self, model: type[Model]) -> None:
        self.name = model._meta.db_table
        self.fields = sorted(model._meta.local_concrete_fields, key=lambda field: str(field.column))
        self.serial = model._meta.pk.column if isinstance(model._meta.pk, AutoField) else None
        self.columns = ", ".join(f'"{field.column}"' for field in self.fields)
        self.mended = 0

    def batches(self, rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
        """A row on each line, under a line that names the columns."""
        lines, size = [_encode([field.column for field in self.fields])], 0
        for row in rows:
            lines.append(_encode(row))
            size += len(lines[-1])
            if size > BATCH_BYTES:
                yield "\n".join(lines).encode()
                lines, size = lines[:1], 0
        if size:
            yield "\n".join(lines).encode()

    def load(self, batch: bytes) -> int:
        """Insert a batch, and count its rows. A malformed one raises ValueError or TypeError."""
        columns, *rows = json.loads(b"[%s]" % batch.replace(b"\n", b","))
        if columns != [field.column for field in self.fields] or any(len(row) != len(columns) for row in rows):
            raise ValueError("its columns are not those of its version")
        for position, field in enumerate(self.fields):
            if isinstance(field, BinaryField):
                for row in rows:
                    row[position] = row[position] if row[position] is None else b64decode(row[position])
            elif isinstance(field, DurationField) and connection.vendor != "sqlite":
                for row in rows:
                    row[position] = row[position] if row[position] is None else row[position] * MICROSECOND
        with connection.cursor() as cursor, connection.wrap_database_errors:
            if connection.vendor == "sqlite":
                placeholders = ", ".join(["%s"] * len(columns))
                cursor.executemany(f'INSERT INTO "{self.name}" ({self.columns}) VALUES ({placeholders})', rows)
            else:
                self._fit(rows)
                with cursor.copy(f'COPY "{self.name}" ({self.columns}) FROM STDIN') as copy:
                    for row in rows:
                        copy.write_row(row)
        return len(rows)

    def _fit(self, rows: list[list[Any]]) -> None:
        """SQLite takes a NUL, half a surrogate pair and text past a column's length. PostgreSQL takes none."""
        for position, field in enumerate(self.fields):
            is_json, longest = isinstance(field, JSONField), field.max_length if isinstance(field, CharField) else None
            for row in rows:
                value = row[position]
                if not isinstance(value, str):
                    continue
                if is_json and _UNSTORABLE_ESCAPE.search(value):
                    parsed = json.loads(value)
                    fitted = storable(parsed)
                    row[position] = value if fitted == parsed else json.dumps(fitted)
                else:
                    row[position] = value.replace("\0", "\ufffd")[:longest]
                self.mended += row[position] != value

    def number_after(self, last_id: int) -> None:
        with connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [self.name])
                cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [self.name, last_id])
            else:
                cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [self.name, self.serial, last_id])


def after(steps: Collection[Step]) -> dict[str, Table]:
    state = MigrationLoader(None).project_state(list(steps))
    models = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: Table(model) for model in models if model._meta.managed and not model._meta.proxy}
