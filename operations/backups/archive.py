"""The backup's file, written and read as a stream. It needs no Django."""

import gzip
import io
import os
import tarfile
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from pydantic import AwareDatetime, BaseModel, ValidationError

from jarvis_project.errors import Refused

FORMAT = 1
MANIFEST, TABLES, HOME = "manifest.json", "tables", "home"
LONGEST_MANIFEST = 2**20
NEWER = "That backup was made by a newer version of Jarvis. Upgrade Jarvis, and restore it again."


class Damaged(Refused):
    def __init__(self, why: object) -> None:
        super().__init__(f"That file is damaged, or is not a backup of Jarvis: {str(why)[:300].rstrip('.')}.")


class Format(BaseModel):
    """All that every later version's manifest is sure to have."""

    format: int = FORMAT


class Manifest(Format):
    made_at: AwareDatetime
    home: str
    migrations: list[tuple[str, str]]
    rows: dict[str, int]
    last_ids: dict[str, int]  # a deleted row's id must not be given out again


class Writer:
    def __init__(self, tar: tarfile.TarFile) -> None:
        self.tar = tar

    def add(self, member: tarfile.TarInfo, content: IO[bytes] | None = None) -> None:
        self.tar.addfile(member, content)
        self.tar.members.clear()  # type: ignore[attr-defined]  # or it keeps every header

    def add_bytes(self, name: str, content: bytes) -> None:
        member = tarfile.TarInfo(name)
        member.size, member.mode, member.mtime = len(content), 0o600, int(time.time())
        self.add(member, io.BytesIO(content))


@contextmanager
def writing(path: Path) -> Iterator[Writer]:
    """The file is private from its first byte, and gets its name only once all of it is on the disk."""
    descriptor, draft = tempfile.mkstemp(prefix=".jarvis-", suffix=".partial", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            with gzip.GzipFile("", "wb", 1, file) as packed, tarfile.open(fileobj=packed, mode="w") as tar:
                yield Writer(tar)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)


class Reader:
    def __init__(self, tar: tarfile.TarFile) -> None:
        self.tar, first = tar, tar.next()
        if not first or first.name != MANIFEST or first.size > LONGEST_MANIFEST:
            raise Damaged("it has no manifest")
        text = self.content(first).read()
        try:
            if Format.model_validate_json(text).format > FORMAT:
                raise Refused(NEWER)
            self.manifest = Manifest.model_validate_json(text)
        except ValidationError:
            raise Damaged("its manifest cannot be read") from None

    def __iter__(self) -> Iterator[tarfile.TarInfo]:
        while member := self.tar.next():
            self.tar.members.clear()  # type: ignore[attr-defined]
            yield member

    def content(self, member: tarfile.TarInfo) -> IO[bytes]:
        if not member.isfile() or member.issparse() or not (file := self.tar.extractfile(member)):
            raise Damaged(f"{member.name!r} is not a plain file")
        return file


@contextmanager
def reading(path: Path) -> Iterator[Reader]:
    """The checksum is at the end, so what was read can be trusted only once this has been left."""
    try:
        with gzip.open(path) as packed, tarfile.open(fileobj=packed, mode="r:") as tar:
            yield Reader(tar)
            while packed.read(2**20):
                pass
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise Damaged(error) from None
