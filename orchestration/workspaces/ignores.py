"""Patterns as `.gitignore` has them, for the folders that are carried and those that are watched."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pathspec import GitIgnoreSpec

Rules = list[tuple[str, GitIgnoreSpec]]  # each with its folder, the innermost first


def parse_rules(folder: str, lines: Iterable[str]) -> Rules:
    patterns: list[Any] = []
    for line in lines:
        with suppress(ValueError):  # git passes over a malformed pattern too
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return [(folder, GitIgnoreSpec(patterns))] if patterns else []


def is_ignored(name: str, rules: Rules) -> bool:
    verdicts = (spec.check_file(name.removeprefix(folder)).include for folder, spec in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)
