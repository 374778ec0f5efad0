"""The two files by which a scan and the supervisor's watcher talk about a watched folder. Neither needs Django."""

import json
import os
import time
from collections.abc import Collection
from pathlib import Path
from uuid import uuid4

from jarvis_project import config


def _file(watch: int, kind: str) -> Path:
    return config.home_folder("watches") / f"{watch}.{kind}"


def ask_for(watch: int, directories: list[str]) -> None:
    """Name the directories to listen to, the folder itself first."""
    path, listed = _file(watch, "directories"), json.dumps(directories)
    if not path.exists() or path.read_text() != listed:
        draft = _file(watch, uuid4().hex)
        draft.write_text(listed)
        draft.replace(path)


def is_asked_for(watch: int) -> bool:
    return _file(watch, "directories").exists()


def asked_for(watch: int) -> list[str]:
    return json.loads(_file(watch, "directories").read_text())


def requests(folder: Path) -> dict[int, int]:
    """Each watch, with a number that changes when its directories do."""
    return {int(path.stem): path.stat().st_mtime_ns for path in folder.iterdir() if path.suffix == ".directories"}


def note_change(watch: int) -> None:
    path, now = _file(watch, "changed"), time.time_ns()
    path.touch()
    os.utime(path, ns=(now, now))


def last_change(watch: int) -> int:
    """When the folder last changed, in nanoseconds; 0 if the watcher has yet to note a change."""
    try:
        return _file(watch, "changed").stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def known() -> set[int]:
    return {int(path.stem) for path in config.home_folder("watches").glob("[0-9]*.*")}


def remove(watches: Collection[int]) -> None:
    for watch in watches:
        for path in config.home_folder("watches").glob(f"{watch}.*"):
            path.unlink(missing_ok=True)
