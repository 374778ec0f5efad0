"""SQLite with one writer at a time, queued on a lock that every thread and process shares.

SQLite's own busy handler polls, which starves a heartbeat behind a crowd of writers. The lock also rules out the
WAL-reset bug of versions before 3.51.3, which needs a checkpoint and a write to overlap on two connections:
checkpoints run inside a commit, and so under the lock.
"""

import fcntl
import os
import threading
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base, features

WAIT_SECONDS = 30


class WriteLock:
    def __init__(self, database: str) -> None:
        self.threads = threading.Lock()
        self.file = os.open(f"{database}.lock", os.O_CREAT | os.O_RDWR, 0o600)

    def acquire(self) -> None:
        if not self.threads.acquire(timeout=WAIT_SECONDS):
            raise OperationalError("database is locked")
        fcntl.flock(self.file, fcntl.LOCK_EX)

    def release(self) -> None:
        fcntl.flock(self.file, fcntl.LOCK_UN)
        self.threads.release()


@cache
def write_lock(database: str, urgent: bool) -> WriteLock:
    """Urgent threads queue apart from the crowd, and meet it only at the file, as another process would."""
    return WriteLock(database)


class DatabaseFeatures(features.DatabaseFeatures):
    # A statement with RETURNING commits only when its rows are read, which would be after the lock is released.
    can_return_columns_from_insert = False


class Cursor(base.SQLiteCursorWrapper):
    def convert_query(self, query: str, *, param_names: list[str] | None = None) -> str:
        return super().convert_query(query, param_names=param_names) if param_names else _with_marks(query)  # type: ignore[misc]


@lru_cache(maxsize=512)
def _with_marks(query: str) -> str:
    return base.FORMAT_QMARK_REGEX.sub("?", query).replace("%%", "%")


class DatabaseWrapper(base.DatabaseWrapper):
    features_class = DatabaseFeatures
    held: WriteLock | None = None
    urgent = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._lock_writes)

    def create_cursor(self, name: str | None = None) -> Cursor:
        return self.connection.cursor(factory=Cursor)

    def _lock_writes(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if self.held or sql.startswith("SELECT"):
            return execute(sql, *rest)
        lock = write_lock(str(self.settings_dict["NAME"]), self.urgent)
        lock.acquire()
        self.held = lock
        try:
            return execute(sql, *rest)
        finally:
            self._unlock_if_idle()

    def _unlock_if_idle(self) -> None:
        if self.held and not self.connection.in_transaction:
            self._unlock()

    def _unlock(self) -> None:
        lock, self.held = self.held, None
        if lock:
            lock.release()

    def _commit(self) -> None:
        try:
            super()._commit()  # type: ignore[misc]
        finally:
            self._unlock_if_idle()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._unlock_if_idle()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._unlock()
