"""What a project says of itself in README, CLAUDE.md and AGENTS.md. It is only ever picked out, never obeyed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache

from assistant.projects.listing import Listing
from assistant.when import phrase
from jarvis_project.errors import Refused
from texts.display import headline

FILES = ["readme.md", "readme.markdown", "readme.rst", "readme.txt", "readme", "claude.md", "agents.md"]
LONGEST_NAME, LONGEST_LINE, MOST_ITEMS = 80, 300, 20

FRONT_MATTER = re.compile(r"(?s)\A(---|\+\+\+)\n.*?\n\1")
SIMPLER = [
    (re.compile(r"(?s)\n *(```|~~~(?!~)).*?(?:\n *\1|\Z)"), ""),
    (re.compile(r"(?s)<!--.*?(?:-->|\Z)"), ""),
    (re.compile(r"\n(?![#\s*+=-])(.++)\n={3,} *(?=\n|\Z)"), r"\n# \1"),
    (re.compile(r"\n(?![#\s*+=-])(.++)\n[-~]{3,} *(?=\n|\Z)"), r"\n## \1"),
]
HEADING = re.compile(r"\n *(#{1,6}(?= )|<h[1-6])(?: +|>)(?:[a-z]+=[^>\n]*>)?(.*)")
CUES = ["[ ]", "todo", "to do", "to-do", "next", "open ", "roadmap", "stat", "progress", "due", "deadline", "ddl"]
CUES += ["submi", "状态", "进度", "进展", "待办", "下一步", "未完成", "截"]
BULLET = re.compile(r"(?:[-*+•]|\d+[.)]) +(?:\[([ xX-])\] *)?(.*)")
MARKUP = re.compile(r"!\[[^\]]*\]\([^)]*\)|</?[a-zA-Z][^>]*>|\*\*|`|^>+|[\x00-\x08\x0b-\x1f\x7f]")
LINK = re.compile(r"\[([^\]]*)\]\([^)]*\)")
NO_NAME = re.compile(r"(?i)\W*(readme|claude|agents?|repository guidelines|overview|instructions|notes)\b(\.md|\W*$)")
_STATE = r"(?:current |project )?(?:status|state|progress)|(?:当前|项目)?(?:状态|进度|进展)"
_OPEN = r"to[ -]?dos?(?: list)?|next(?: steps?)?|open (?:items|issues|questions|tasks)|roadmap|待办\w*|下一步\w*|未完成"
STATE_HEADING, OPEN_HEADING = (re.compile(rf"(?i)\W*(?:{words})\W*$") for words in (_STATE, _OPEN))
STATE_LINE, OPEN_LINE = (re.compile(rf"(?i)\W*(?:{words}) *[:：] *(.+)") for words in (_STATE, _OPEN))
DONE = re.compile(r"~~|✅|✔|✓|(?i:\((?:done|已完成)\))|（已完成）")
DUE = re.compile(r"(?i)deadline|\bdue\b(?! to)|(?<![a-z])ddl(?![a-z])|submi(?:t|ssion) by|截止|截稿")
_MONTH, _DAY = rf"{phrase.MONTH}\.?", rf"\d{{1,2}}{phrase.ORDINAL}?"
DATE = re.compile(
    rf"(?i)(?<![a-z\d])(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}"
    r"|(?:\d{4} ?年 ?)?\d\d? ?月 ?\d\d? ?[日号]"
    rf"|(?:{_MONTH} {_DAY}|{_DAY} (?:of )?{_MONTH})(?:,? \d{{4}})?)(?!\d)"
)


@dataclass
class Notes:
    name: str = ""
    status: str = ""
    summary: str = ""
    open_items: list[str] = field(default_factory=list)
    deadlines: list[date] = field(default_factory=list)

    @property
    def state(self) -> str:
        return self.status or self.summary

    def deadline(self, today: date) -> date | None:
        """The next one, or else the last."""
        return min((day for day in self.deadlines if day >= today), default=max(self.deadlines, default=None))


def read(folder: Listing) -> Notes:
    notes = Notes()
    names = {name.lower(): name for name in folder.entries if name[0] in "RrCcAa"}
    for name in (names[known] for known in FILES if known in names):
        for heading, line in _lines(folder.text(name), notes):
            _take(notes, heading, line)
            if DUE.search(f"{heading} {line}") and not _is_done(line):
                notes.deadlines += _dates(line, date.fromtimestamp(folder.entries[name].stat().st_mtime))  # noqa: DTZ012
    notes.open_items = list(dict.fromkeys(filter(None, notes.open_items)))[:MOST_ITEMS]
    return notes


def plain(text: str, longest: int = LONGEST_LINE) -> str:
    return headline(" ".join(LINK.sub(r"\1", MARKUP.sub("", text[: 4 * LONGEST_LINE])).split()), longest)


def _lines(text: str, notes: Notes) -> Iterator[tuple[str, str]]:
    """Each line that may tell something, with the heading above it. A title at the top names the project."""
    text = f"\n{FRONT_MATTER.sub('', text)}"
    for pattern, replacement in SIMPLER:
        text = pattern.sub(replacement, text)
    opening, *rest = HEADING.split(text)
    for number, (level, words, body) in enumerate([("", "", opening), *zip(*[iter(rest)] * 3, strict=True)]):
        heading, is_listing = _heading(words)
        if number == 1 and level in ("#", "<h1") and not (is_listing or NO_NAME.match(heading)):
            notes.name = notes.name or headline(heading, LONGEST_NAME)
        elif is_listing or ":" in heading or "：" in heading:  # "Status: done", "Due 3 May"
            yield "#", heading
        lines = body.split("\n") if is_listing or (number < 2 and not notes.summary) else _telling(body)
        yield from ((heading, line.strip()[: 4 * LONGEST_LINE]) for line in lines if line)


@lru_cache(1024)
def _heading(words: str) -> tuple[str, bool]:
    """A heading's text, and whether its section is about open work, status or deadlines."""
    heading = plain(words).strip("# ")
    return heading, bool(OPEN_HEADING.match(heading) or STATE_HEADING.match(heading) or DUE.search(heading))


def _telling(body: str) -> list[str]:
    """Most of a README is of no concern here, and a search for plain words passes over it quickly."""
    cues = list(filter(body.lower().__contains__, CUES))
    return [line for line in body.split("\n") if any(cue in line.lower() for cue in cues)] if cues else []


def _take(notes: Notes, heading: str, line: str) -> None:
    bullet = BULLET.match(line)
    words = plain(bullet[2] if bullet else line)
    if not re.search(r"\w", words) or (bullet and _is_done(line)):
        return
    if bullet and (bullet[1] or OPEN_HEADING.match(heading)):
        notes.open_items.append(words)
    elif item := OPEN_LINE.match(words):
        notes.open_items.append(item[1])
    elif status := STATE_LINE.match(words):
        notes.status = notes.status or status[1]
    elif STATE_HEADING.match(heading):
        notes.status = notes.status or words
    elif not bullet and heading[:20] in notes.name and not words.startswith(("|", "[", "..")):
        notes.summary = notes.summary or words


def _is_done(line: str) -> bool:
    bullet = BULLET.match(line)
    return bool(DONE.search(line) or (bullet and (bullet[1] or "").strip()))


def _dates(line: str, written: date) -> list[date]:
    """The first date after each word such as "deadline", or else the last before it."""
    dates = list(DATE.finditer(line))
    starts = [word.end() for word in DUE.finditer(line)] or [0]
    chosen = [next((found for found in dates if found.start() >= start), dates[-1]) for start in starts if dates]
    return [day for found in chosen if (day := _date(found[0], written))]


@lru_cache(1024)
def _date(words: str, written: date) -> date | None:
    """With no year, it is the one that falls within three months before the file was written, or nine after."""
    with suppress(Refused, ValueError):
        said = phrase.read(words.replace(" ", "") if "月" in words else words)
        years = [said.year] if said.year else [written.year + offset for offset in (-1, 0, 1)]
        days = (date(year, said.month or 0, said.day or 0) for year in years)
        return next(day for day in days if said.year or (written - day).days <= 90)
    return None
