"""Which processes see the server's disk, where every run's folder is."""

import os
from functools import cache
from pathlib import Path

import psutil
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection

from jarvis_project import config

SERVER_HOME = "server/home"
_confirmed = False


def declare_server() -> None:
    """Mark this home, as this process sees it, as the server's."""
    (config.home_folder("run") / "server").write_text(_view())


def publish_home() -> None:
    default_storage.delete(SERVER_HOME)
    default_storage.save(SERVER_HOME, ContentFile(bytes(config.home())))


def on_server() -> bool:
    """A wrong no only costs time, since a mirror works anywhere. So equal paths, or a copied home, prove nothing."""
    global _confirmed
    if not _confirmed:
        mark = config.home() / "run" / "server"
        _confirmed = connection.vendor == "sqlite" or (mark.exists() and mark.read_text() == _view())
    return _confirmed


def server_home() -> Path:
    if on_server() or not default_storage.exists(SERVER_HOME):
        return config.home()
    with default_storage.open(SERVER_HOME) as file:
        return Path(os.fsdecode(file.read()))


@cache
def _view() -> str:
    """Equal for processes to which every path means the same file."""
    if psutil.LINUX:
        boot, mounts = Path("/proc/sys/kernel/random/boot_id").read_text().strip(), Path("/proc/self/ns/mnt")
        return f"{boot} {mounts.stat().st_ino} {Path('/').stat().st_ino}"
    return f"{psutil.boot_time():.0f}"
