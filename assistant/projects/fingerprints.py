"""Which kind of project a folder is, by the signs in fingerprints.toml."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from assistant.projects.listing import Listing

ENOUGH, SUREST = 0.5, 0.99


@dataclass(frozen=True)
class Sign:
    files: list[str]
    has: re.Pattern[str] | None
    weight: float = 0
    alone: bool = False

    def find(self, folder: Listing) -> re.Match[str] | bool:
        for pattern in self.files:
            for inner, name in folder.matching(pattern):
                found = self.has.search(inner.text(name)) if self.has else True
                if found:
                    return found
        return False


@dataclass(frozen=True)
class Kind:
    name: str
    label: dict[str, str]
    track: dict[str, str]
    triggers: list[str]
    language: bool
    marks: list[Sign]
    clues: list[Sign]
    members: list[Sign]
    owns: frozenset[str]
    title: Sign | None

    def confidence(self, folder: Listing, alone: bool) -> float:
        marks = (sign.weight for sign in self.marks if (alone or not sign.alone) and sign.find(folder))
        mark = max(marks, default=0)
        if not mark:
            return 0
        return round(min(mark + sum(sign.weight for sign in self.clues if sign.find(folder)), SUREST), 2)

    def title_in(self, folder: Listing) -> str:
        found = self.title and self.title.find(folder)
        return found[1] if isinstance(found, re.Match) else ""


@cache
def kinds() -> dict[str, Kind]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: _kind(name, table) for name, table in tables.items()}


def identify(folder: Listing, alone: bool = True) -> tuple[Kind, float] | None:
    """`alone` is false inside another project."""
    best = None
    for kind in _suspects(folder):
        confidence = kind.confidence(folder, alone)
        if confidence >= ENOUGH:
            if not kind.language:
                return kind, confidence
            best = best if best and best[1] >= confidence else (kind, confidence)
    return best


def _suspects(folder: Listing) -> list[Kind]:
    """Most folders have no file that any mark names, and are passed over at once."""
    names, suffixes = _marked()
    found = [names[name] for name in folder.entries.keys() & names.keys()]
    found += [marked for suffix, marked in suffixes.items() if folder.has_suffix(suffix)]
    suspected = set().union(*found)
    return [kind for name, kind in kinds().items() if name in suspected] if found else []


@cache
def _marked() -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    names: dict[str, set[str]] = {}
    suffixes: dict[str, set[str]] = {}
    for kind in kinds().values():
        for first in (pattern.partition("/")[0] for sign in kind.marks for pattern in sign.files):
            (suffixes if "*" in first else names).setdefault(first.rpartition("*")[2], set()).add(kind.name)
    return names, suffixes


def _kind(name: str, table: dict[str, Any]) -> Kind:
    signs = {key: [_sign(**sign) for sign in table.get(key, [])] for key in ("marks", "clues", "members")}
    return Kind(
        name=name,
        label=table["label"],
        track=table["track"],
        triggers=table.get("triggers", []),
        language=table.get("language", False),
        owns=frozenset(table.get("owns", "").split()),
        title=_sign(**table["title"]) if "title" in table else None,
        **signs,
    )


def _sign(files: str, has: str = "", **rest: Any) -> Sign:
    return Sign(files.split(), re.compile(has, re.MULTILINE) if has else None, **rest)
