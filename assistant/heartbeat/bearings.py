"""Passages that a change may have outdated: those that name a changed file, or quote a figure from beside it."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath

from assistant.heartbeat import differences
from assistant.models.heartbeat import Watch

MOST_CLUES, MOST_FILES, MOST_PASSAGES = 12, 3, 5
_FIGURE = re.compile(r"(?<![\d.])(?=[\d.]{4})\d+\.\d+(?!\.?\d)")  # 0.1 is everywhere, and 1.2.3 is a version


def describe(watch: Watch) -> str:
    found = list(islice(_passages(watch), MOST_PASSAGES))
    return "\n".join(["Unchanged passages that may depend on it:", *found]) if found else ""


def _passages(watch: Watch) -> Iterator[str]:
    changed = differences.names(watch.pending)
    old = "\n".join(line for line in watch.pending.splitlines() if line.startswith((" ", "-")))
    clues = dict.fromkeys([*_FIGURE.findall(old), *(PurePosixPath(name).name for name in changed)])
    seen = set()
    for clue in islice(clues, MOST_CLUES):
        whole = re.compile(rf"(?<![\w.]){re.escape(clue)}(?!\d)", re.ASCII)
        for copy in watch.copies.exclude(name__in=changed).filter(text__contains=clue).order_by("-id")[:MOST_FILES]:
            passage = differences.passage(copy.name, copy.text, whole)
            if passage and passage not in seen:
                seen.add(passage)
                yield passage
