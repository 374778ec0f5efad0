"""Reading a backup into an empty database and an empty folder. Call this within `schema.all_or_nothing`."""

from collections import Counter
from pathlib import Path
from typing import Any

from django.apps import apps
from django.db import DataError, IntegrityError, ProgrammingError, connection
from django.db.models import Q, TextField, Value
from django.db.models.functions import Concat, Left, Substr

from jarvis_project.errors import Refused
from operations.backups import archive, files, tables
from operations.backups.archive import Damaged
from orchestration import schema

PATH_FIELDS = ("folder", "path")
LARGEST_BATCH = 2**30  # neither database takes a longer value


def load(path: Path, folder: Path, home: Path) -> dict[str, Any]:
    """The files go to `folder`, and the rows are made to speak of `home`, where those files will be."""
    if connection.introspection.table_names():
        raise Refused("That database already has tables. Name an empty one in JARVIS_DATABASE_URL.")
    with archive.reading(path) as reader:
        manifest = reader.manifest
        found = _make_tables(manifest)
        count = _read(reader, found, folder)
    for name in found.keys() & manifest.last_ids.keys():
        found[name].number_after(manifest.last_ids[name])
    try:
        connection.check_constraints()
    except IntegrityError as error:
        raise Damaged(error) from None
    schema.migrate()
    _move_paths(manifest.home, str(home))
    return {
        "made_at": manifest.made_at.isoformat(),
        "rows": sum(manifest.rows.values()),
        "files": count,
        "mended_values": sum(table.mended for table in found.values()),
    }


def _make_tables(manifest: archive.Manifest) -> dict[str, tables.Table]:
    if schema.is_newer(manifest.migrations):
        raise Refused(archive.NEWER)
    if not manifest.migrations or (found := tables.after(manifest.migrations)).keys() != manifest.rows.keys():
        raise Damaged("its tables are not those of its version")
    schema.migrate_to(manifest.migrations)
    with connection.cursor() as cursor:
        for name in found:
            cursor.execute(f'DELETE FROM "{name}"')  # what a migration puts in a table is in the backup too
    return found


def _read(reader: archive.Reader, found: dict[str, tables.Table], folder: Path) -> int:
    """Returns the number of files."""
    rows, count = Counter[str](), 0
    for member in reader:
        part, _, name = member.name.partition("/")
        if part == archive.HOME and name:
            files.unpack(reader, member, folder)
            count += member.isfile()
        elif part == archive.TABLES and name in found and member.size <= LARGEST_BATCH:
            try:
                rows[name] += found[name].load(reader.content(member).read())
            except (ValueError, TypeError, OverflowError, DataError, IntegrityError, ProgrammingError) as error:
                raise Damaged(f"{name}: {str(error).splitlines()[0]}") from None
        else:
            raise Damaged(f"no backup holds {member.name!r}")
    if rows != Counter(reader.manifest.rows):
        raise Damaged("some of its rows are missing")
    return count


def _move_paths(old: str, new: str) -> None:
    """A field that holds a path is known by its name. Transcripts and receipts are history, and stay as they are."""
    for model in apps.get_models() if old != new else ():
        for name in (field.name for field in model._meta.concrete_fields if field.name in PATH_FIELDS):
            rows = model._default_manager.alias(start=Left(name, len(old) + 1))
            moved = Concat(Value(new), Substr(name, len(old) + 1), output_field=TextField())
            rows.filter(Q(start=old) | Q(start=f"{old}/")).update(**{name: moved})
