"""The secrets that Jarvis generates, and keeping every secret it knows out of stored and logged text."""

import logging
import os
import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from secrets import token_urlsafe
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from jarvis_project import config

T = TypeVar("T")

TOKEN_PREFIX = "jv_"
MASK = "[redacted]"
SHORTEST_SECRET = 8  # placeholders such as "none" or "ollama" are ordinary words
_PLACEHOLDERS = {"password", "postgres", "postgresql", "changeme", "anything"}  # masking these would spoil honest text
_GENERATED = TOKEN_PREFIX + r"[\w-]{43}"
_SECRET_VARIABLE = re.compile(r"(_KEY|_TOKEN|_SECRET|_PASSWORD)$")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL refuses NUL, and UTF-8 has no lone surrogates


def generate() -> str:
    """A new secret, in a shape that `redact` knows without having seen it."""
    return TOKEN_PREFIX + token_urlsafe(32)


def stored(name: str) -> str:
    """The home's secret of that name, generated on first use: `django`, `owner-token`, `flower`, `local-model`."""
    path = config.home_folder("secrets") / name
    if not path.exists():
        # Linking a finished 0600 file into place lets processes race to be first.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(generate())
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()


_learnt: list[str] = []
_patterns: list[tuple[config.Config, int, re.Pattern[str]]] = []


def learn(values: Iterable[str]) -> None:
    """Secrets that are not in the settings, for this process to mask as well."""
    _learnt.extend(set(values) - set(_learnt))


def _pattern() -> re.Pattern[str]:
    settings, learnt = config.current(), len(_learnt)
    if not _patterns or _patterns[0][0] is not settings or _patterns[0][1] != learnt:
        urls = [settings.database_url, settings.redis_url, settings.api_base, settings.search_url, settings.hermes_url]
        urls += [model.api_base for model in settings.models.values()]
        urls += [value for name, value in os.environ.items() if name.lower().endswith("_proxy") and "[" not in value]
        passwords = [urlsplit(url).password or "" for url in urls]
        known = {settings.api_key, settings.token, *(model.api_key for model in settings.models.values())}
        known |= {settings.hermes_key, *passwords, *map(unquote, passwords), *_learnt}
        known |= {value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)}
        longest_first = sorted((s for s in known - _PLACEHOLDERS if len(s) >= SHORTEST_SECRET), key=len, reverse=True)
        _patterns[:] = [(settings, learnt, re.compile("|".join([_GENERATED, *map(re.escape, longest_first)])))]
    return _patterns[0][2]


def redact(value: T) -> T:
    """Text or JSON made fit to store: secrets masked, and characters that no database takes replaced."""
    return storable(value, _pattern())


def storable(value: T, masked: re.Pattern[str] | None = None) -> T:
    def clean(item: Any) -> Any:
        if isinstance(item, str):
            return _UNSTORABLE.sub("\ufffd", masked.sub(MASK, item) if masked else item)
        if isinstance(item, dict):
            return {clean(key): clean(inner) for key, inner in item.items()}
        return [clean(inner) for inner in item] if isinstance(item, list | tuple) else item

    return clean(value)


class RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))
