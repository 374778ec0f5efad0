"""Files between a person and a run's folder. They reach no further than the file tools do, and follow no link."""

import errno
import itertools
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from jarvis_project.errors import NotFound, Refused
from orchestration.models import Run, Task
from workspaces import disk, shared
from workspaces.scanning import Source

ATTACHMENTS = "attachments"


@contextmanager
def attached(root: str, files: Iterable[tuple[str, bytes]]) -> Iterator[list[str]]:
    """Put files in a folder, never over others, and give their names. They go again if the block fails."""
    folder, names = Source(Path(root)), []
    try:
        for name, content in files:
            names.append(_attach(folder, name, content))
        yield names
    except BaseException:
        detach(root, names)
        raise


def detach(root: str, names: list[str]) -> None:
    for name in names:
        disk.put(Source(Path(root)).root, name, None, b"")


def _attach(folder: Source, name: str, content: bytes) -> str:
    if "/" in name or not folder.carries(f"{ATTACHMENTS}/{name}"):
        raise Refused(f"Agents may not read {name!r}, since such a file may hold credentials. Leave it out.")
    wanted = folder.root / ATTACHMENTS / name
    try:
        path = _reserve(wanted)
        disk.replace_file(path, content)
    except OSError as error:
        cause = f"{ATTACHMENTS} is not a folder" if error.errno in (errno.ENOTDIR, errno.ELOOP) else error.strerror
        raise Refused(f"{name!r} cannot be attached: {cause}.") from None
    return f"{ATTACHMENTS}/{path.name}"


def _reserve(wanted: Path) -> Path:
    path, numbers = wanted, itertools.count(2)
    with disk.parent_of(wanted, create=True) as parent:
        while True:
            with suppress(FileExistsError):
                os.close(os.open(path.name, os.O_CREAT | os.O_EXCL, 0o666, dir_fd=parent))
                return path
            path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")


def offered(run: Run) -> dict[str, int]:
    """The sizes of the files that the run made and of those attached to its request, if they are still there."""
    names = shared.made_by(run, run.tasks.filter(kind=Task.Kind.ROOT).values_list("id", flat=True))
    said = "\n".join([run.goal, *run.approvals.values_list("answer", flat=True)])
    names |= {name for name, _ in shared.source(run).walk(ATTACHMENTS) if name in said}
    sizes = {}
    for name in sorted(names):
        with suppress(NotFound), opened(run, name) as file:
            sizes[name] = os.fstat(file.fileno()).st_size
    return sizes


def opened(run: Run, name: str) -> BinaryIO:
    folder = shared.source(run)
    path = folder.root / name
    if folder.carries(name):
        with suppress(OSError), disk.parent_of(path) as parent:
            if stat.S_ISREG(os.stat(path.name, dir_fd=parent, follow_symlinks=False).st_mode):
                return os.fdopen(os.open(path.name, disk.READING, dir_fd=parent), "rb")
    raise NotFound(f"The run's folder has no file {name[:200]!r} that may be read.")
