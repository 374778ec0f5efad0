"""Differences between files, in a few thousand bytes that a small model can read."""

import re
from itertools import islice, takewhile
from typing import NamedTuple

from orchestration.rules import diffs
from texts.display import clip, fair_share, some

ROOM = 6000  # bytes, since a Chinese character costs about as much as three letters
FILES_SHOWN = 10
CONTEXT = 2
MOST_LINES = 1500  # comparing is quadratic
LONG_LINE = 300
_CLAUSE = re.compile(r"(?<=[.,;] )|(?<=[。，；])|(?<=[}\]],)|(?<=,)(?=\")")
_HEADING = re.compile(r"#{1,6} |\\(?:chapter|(?:sub)*section)\b|\s*(?:def|class|fn|func|function) ")


class Difference(NamedTuple):
    name: str
    what: str
    before: str = ""
    after: str = ""


def describe(found: list[Difference], unread: int = 0) -> str:
    shown, rest = found[:FILES_SHOWN], found[FILES_SHOWN:]
    bodies = [_compare(each.before, each.after)[: 2 * ROOM] for each in shown]
    whole = "".join(bodies) or " "
    cap = fair_share([len(body) for body in bodies], ROOM * len(whole) // len(whole.encode()))
    parts = [
        f"File {each.name} ({each.what})\n{clip(body, cap)}".strip() for each, body in zip(shown, bodies, strict=True)
    ]
    if rest:
        parts.append(f"Also changed: {some([each.name for each in rest])}.")
    if unread:
        parts.append(f"{unread:,} more files changed, and were not read.")
    return "\n\n".join(parts)


def names(description: str) -> list[str]:
    """The files that a description shows."""
    return re.findall(r"^File (.+) \([^()\n]*\)$", description, re.MULTILINE)


def passage(name: str, text: str, wanted: re.Pattern[str]) -> str:
    """The first line that has a match, and where it is."""
    lines = _lines(text)
    for number, line in enumerate(lines):
        if wanted.search(line):
            place = ", under ".join(filter(None, [name, _heading(lines, number)]))
            return f"{place}: {clip(line.strip(), LONG_LINE)}"
    return ""


def _heading(lines: list[str], above: int) -> str:
    return next(filter(_HEADING.match, reversed(lines[:above])), "")[:100]


def _lines(text: str) -> list[str]:
    """A paragraph or a JSON file on one line is compared clause by clause."""
    return [part for line in text.splitlines() for part in (_CLAUSE.split(line) if len(line) > LONG_LINE else [line])]


def _in_common(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def _compare(before: str, after: str) -> str:
    old, new = _lines(before), _lines(after)
    start = max(_in_common(old, new) - CONTEXT, 0)
    same_end = max(_in_common(old[start:][::-1], new[start:][::-1]) - CONTEXT, 0)
    middles = [lines[start : len(lines) - same_end][:MOST_LINES] for lines in (old, new)]
    shown = []
    for group in islice(diffs.hunks(middles[0], middles[1], CONTEXT), 100):
        shown.append(f"@@ {_heading(new, start + group[0][3])}".strip())
        for change, old_from, old_to, new_from, new_to in group:
            gone, come = middles[0][old_from:old_to], middles[1][new_from:new_to]
            if change == "equal":
                shown += [f" {clip(line, LONG_LINE)}" for line in come]
            else:  # what is new goes first, since the end may be cut
                shown += [f"+{line}" for line in come] + [f"-{line}" for line in gone]
    return "\n".join(shown)
