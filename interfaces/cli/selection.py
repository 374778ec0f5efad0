"""A choice from a numbered list, as people type it."""

import re
import unicodedata

from interfaces.cli.output import Failure

ALL = {"all", "a", "*", "全部", "全选", "所有"}
NONE = {"", "none", "n", "no", "q", "quit", "0", "不", "无", "不要"}


def chosen(typed: str, count: int) -> list[int]:
    """Positions from 0, in the order given, each once."""
    text = unicodedata.normalize("NFKC", typed).lower().strip(" \t.。'\"`")
    if text in ALL or text in NONE:
        return list(range(count * (text in ALL)))
    advice = f"Give numbers from 1 to {count}, as in 1,2 or 1-3, or all."
    numbers: list[int] = []
    for part in re.sub(r" ?(?:[-–—~到至]|to|\.\.) ?", "-", re.sub(r"(?:[\s,;、和&]|and)+", " ", text)).split():
        found = re.fullmatch(r"#?([0-9]{1,9})(?:-([0-9]{1,9}))?", part)
        if not found:
            raise Failure(f"Cannot read {part!r}. {advice}")
        first, last = sorted([int(found[1]), int(found[2] or found[1])])
        if first < 1 or last > count:
            raise Failure(f"There is no {last if first else 0}. {advice}")
        numbers += range(first - 1, last)
    return list(dict.fromkeys(numbers))
