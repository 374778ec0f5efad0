"""Knowing a full disk by the error that it causes, in a file or in either database."""

import errno
import shutil

from jarvis_project import config

MESSAGE = "The disk is full. Nothing stored is lost, and work goes on once you make some room."
NO_ROOM = 2**20  # bytes


def is_full() -> bool:
    return shutil.disk_usage(config.home()).free < NO_ROOM


def caused(error: BaseException | None) -> bool:
    if error is None:
        return False
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    name = getattr(error, "sqlite_errorname", "")
    if name == "SQLITE_FULL" or getattr(error, "sqlstate", "") == "53100":
        return True
    # With no room for its log or the log's index, SQLite says only that it could not open or write them.
    return is_full() if name.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN")) else caused(error.__cause__)
