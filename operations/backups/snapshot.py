"""The database at one moment, read while others go on writing."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.db import connection, transaction

from operations.backups.tables import Table


class Snapshot:
    def __init__(self, database: Any) -> None:
        self.database = database

    def ask(self, query: str) -> list[Any]:
        return list(self.rows(query))

    def rows(self, query: str) -> Iterator[Sequence[Any]]:
        """One at a time, since a row may hold a whole file."""
        with closing(self.database.cursor()) as cursor:
            yield from cursor.execute(query) if connection.vendor == "sqlite" else cursor.stream(query)

    def last_id(self, table: Table) -> int:
        if connection.vendor == "sqlite":
            found = self.ask(f"SELECT max(seq) FROM sqlite_sequence WHERE name = '{table.name}'")
        else:
            found = self.ask(f"SELECT pg_sequence_last_value(pg_get_serial_sequence('{table.name}', '{table.serial}'))")
        return found[0][0] or 0


@contextmanager
def taken() -> Iterator[Snapshot]:
    with connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            # Django's transactions take the write lock. A read-only connection needs none, and never checkpoints.
            address = f"{Path(connection.settings_dict['NAME']).as_uri()}?mode=ro"
            with closing(sqlite3.connect(address, uri=True, isolation_level=None, timeout=30)) as database:
                database.execute("BEGIN")
                yield Snapshot(database)
        else:
            with transaction.atomic():
                connection.connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield Snapshot(connection.connection)
