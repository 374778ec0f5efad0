"""A frozen process is left alone, unless it froze holding SQLite's write lock: that stops every other writer."""

import fcntl
import logging
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from jarvis_project import config
from processes import registry

PATIENCE_SECONDS = 5


def watch(stopping: threading.Event, journal: logging.Logger) -> None:
    lock = config.home() / "jarvis.sqlite3.lock"
    while not stopping.wait(1):
        with suppress(OSError, psutil.Error):  # processes come and go under our feet
            # The lock is nearly always free, and asking that costs far less than looking at the processes.
            if _stays_locked(lock, 0.05) and (suspects := _frozen_with(lock)) and _stays_locked(lock, PATIENCE_SECONDS):
                _kill_one({name: each for name, each in _frozen_with(lock).items() if name in suspects}, journal)


def _frozen_with(lock: Path) -> dict[str, psutil.Process]:
    return {
        name: process
        for name, process in registry.running().items()
        if process.status() == psutil.STATUS_STOPPED and any(file.path == str(lock) for file in process.open_files())
    }


def _stays_locked(lock: Path, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    with lock.open() as file:
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return False
            time.sleep(0.005)  # often enough to find a gap between busy writers
    return True


def _kill_one(suspects: dict[str, psutil.Process], journal: logging.Logger) -> None:
    """flock does not name its holder, so the others are spared if this one frees the lock."""
    if suspects:
        name, process = suspects.popitem()
        journal.warning("Killing %s: it is frozen, and the database has been locked for %d s.", name, PATIENCE_SECONDS)
        process.kill()
