"""A restore is put together in a folder of the home, and moved into place only once all of it has been read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

import tomlkit
from tomlkit.exceptions import TOMLKitError

from jarvis_project import config
from jarvis_project.errors import Refused
from operations.backups import contents
from orchestration import folders
from texts.display import some

SETTINGS = "config.toml"
OWNER_TOKEN = "secrets/owner-token"
NO_DATA = {SETTINGS, "secrets/django", OWNER_TOKEN}  # what commands leave in a home that never ran
STORES = ("database_url", "redis_url")


class Stage:
    def __init__(self, home: Path) -> None:
        self.home, self.root = home, home / contents.STAGE
        self.files = self.root / "files"

    def merge_settings(self, keep_tokens: bool) -> list[str]:
        """The new home's own settings win, and the old one's stores are never used. Returns those that were dropped."""
        own, restored = _settings(self.home), _settings(self.files)
        unwanted = STORES if keep_tokens else (*STORES, "token")  # the command line would use it, and be refused
        dropped = [name for name in unwanted if restored.pop(name, None) and name not in own]
        if own or dropped:
            restored.update(own)
            (self.files / SETTINGS).touch(0o600)
            (self.files / SETTINGS).chmod(0o600)
            (self.files / SETTINGS).write_text(tomlkit.dumps(restored), encoding="utf-8")
        return dropped

    def drop_owner_token(self) -> None:
        """The next start makes the command line a new one."""
        (self.files / OWNER_TOKEN).unlink(missing_ok=True)

    def move_in(self) -> None:
        """The database comes last, so that it is never there without its secrets."""
        os.sync()
        for path in (*self.files.iterdir(), *self.root.glob(f"{contents.DATABASE}*")):
            if path.is_dir():
                folders.remove(self.home / path.name)
            path.replace(self.home / path.name)


def _settings(folder: Path) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse((folder / SETTINGS).read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return tomlkit.document()
    except (TOMLKitError, UnicodeDecodeError):  # a service outlives a broken edit, so a backup can hold one
        (folder / SETTINGS).rename(folder / f"{SETTINGS}.unreadable")
        return tomlkit.document()


def _data_in(home: Path) -> list[str]:
    found = {contents.DATABASE} if any(home.glob(f"{contents.DATABASE}*")) else set()
    for top in home.iterdir():
        for path in top.iterdir() if top.is_dir() and contents.is_kept(PurePosixPath(top.name)) else [top]:
            name = PurePosixPath(path.relative_to(home))
            if contents.is_kept(name) and str(name) not in NO_DATA:
                found.add(top.name)
    return sorted(found)


@contextmanager
def entered() -> Iterator[Stage]:
    """From here on, this process's home is the stage, and its database is the one that the real home names."""
    stage = Stage(config.home_folder())
    found = _data_in(stage.home)
    if found:
        raise Refused(f"{stage.home} already has data ({some(found)}). Move it aside, or set JARVIS_HOME to a new one.")
    os.environ |= {"JARVIS_DATABASE_URL": config.current().database_url, "JARVIS_HOME": str(stage.root)}
    folders.remove(stage.root)  # what a restore that was killed has left
    try:
        config.home_folder(stage.files.name)
        yield stage
        stage.move_in()
    finally:
        folders.remove(stage.root)
