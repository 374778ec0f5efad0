"""Patterns as `.gitignore` has them, for the folders that are carried and those that are watched."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pathspec import GitIgnoreSpec

Rules = list[tuple[str, GitIgnoreSpec]]  # each with its folder, the innermost first
MOST_DOUBLE_STARS = 3  # in one pattern. Each multiplies the work by the depth of the path.
_STAR, _ANY = "[^/]*", "[^/]"  # as pathspec translates * and ?


def parse_rules(folder: str, lines: Iterable[str]) -> Rules:
    patterns: list[Any] = []
    for line in lines:
        with suppress(ValueError):  # git passes over a malformed pattern too
            if line.count("**/") <= MOST_DOUBLE_STARS:
                patterns += map(_without_backtracking, GitIgnoreSpec.from_lines([line]).patterns)
    return [(folder, GitIgnoreSpec(patterns))] if patterns else []


def _without_backtracking(pattern: Any) -> Any:
    """What lies between two stars of a name is taken where it first occurs, or `*a*a*a*a*a*b` could take hours."""
    if pattern.regex and pattern.regex.pattern.count(_STAR) > 1:
        first, *between, last = pattern.regex.pattern.split(_STAR)
        parts = (_STAR + part if "/" in part.replace(_ANY, "") else f"(?>{_STAR}?{part})" for part in between)
        with suppress(re.error):
            pattern.regex = re.compile("".join([first, *parts, _STAR, last]))
    return pattern


def is_ignored(name: str, rules: Rules) -> bool:
    verdicts = (spec.check_file(name.removeprefix(folder)).include for folder, spec in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)
