"""Core values: a file in the Jarvis home. No tool reaches it, so only the owner writes it."""

import logging
from contextlib import suppress
from pathlib import Path

from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from jarvis_project import config
from jarvis_project.errors import Forbidden, Refused
from jarvis_project.secrets import redact
from orchestration import hosts
from orchestration.rules import sensitive
from texts import encodings
from workspaces import disk

log = logging.getLogger(__name__)

DEFAULT = """\
- Never leak the user's private data.
- When you do not know, say so.
- Be helpful, and a little playful.
"""
LONGEST = 4000  # they are in every request
COPY = "server/persona"  # for workers on other hosts

_known: dict[Path, tuple[object, str]] = {}


def current() -> str:
    """The file is read again whenever it has changed. While it cannot be read, the last good values hold."""
    if not hosts.on_server():
        return _copy()
    path = sensitive.values_file()
    stamp, text = _known.get(path, (None, DEFAULT.strip()))
    if stamp != (now := _stamp(path)):
        try:
            text = _read(path)
        except Refused as refusal:
            log.error("Keeping the previous core values. %s", refusal)
        _publish(text)
        _known[path] = now, text
    return text


def problem() -> str:
    """Why the file is not in force, or ""."""
    try:
        _read(sensitive.values_file())
    except Refused as refusal:
        return str(refusal)
    return ""


def save(user: User, text: str) -> None:
    if not user.is_superuser:
        raise Forbidden("Only the owner may change the core values.")
    text = redact(text).replace("\r\n", "\n").strip()
    _check_length(text)
    path = sensitive.values_file()
    try:
        disk.replace_file(path.resolve(), f"{text}\n".encode())
    except OSError as error:
        raise Refused(f"Cannot write {path}: {error.strerror}. Check its permissions.") from None
    current()


def _stamp(path: Path) -> object:
    """What changes whenever the file does. If there is none, it is made."""
    with suppress(OSError):
        try:
            status = path.stat()
        except FileNotFoundError:
            config.home_folder()
            with path.open("x", encoding="utf-8") as file:
                file.write(DEFAULT)
            status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return ()


def _read(path: Path) -> str:
    try:
        if not path.is_file():
            raise Refused(f"{path} is not a file. Remove it, and the defaults come back.")
        with path.open("rb") as file:
            data = file.read(16 * LONGEST)
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None
    try:
        text = redact(encodings.decode(data)).strip()
    except encodings.NotText as fault:
        raise Refused(f"{path} {fault} Save it again as UTF-8.") from None
    _check_length(text)
    return text


def _check_length(text: str) -> None:
    if len(text) > LONGEST:
        raise Refused(f"The core values are over {LONGEST:,} characters, and go with every request. Shorten them.")


def _copy() -> str:
    with suppress(FileNotFoundError), default_storage.open(COPY) as file:
        return file.read().decode()
    return DEFAULT.strip()


def _publish(text: str) -> None:
    if config.current().is_cluster:
        with transaction.atomic():
            default_storage.delete(COPY)
            default_storage.save(COPY, ContentFile(text.encode()))
