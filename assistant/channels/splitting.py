"""Where to end a message that is too long for its service."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable

# The best first: a paragraph, a line, a sentence, a clause, a word.
_BREAKS = [re.compile(each) for each in (r"\n\s*\n", r"\n", r"[.!?] |[。！？]", r"[,;] |[，；、]", r"\s")]
_JOINER = "\u200d"


def first_part(text: str, longest: int, size: Callable[[str], int]) -> str:
    """The start of `text`, with nothing dropped. Every way of counting gives a character at least 1."""
    fits = max(bisect_right(range(1, min(len(text), longest) + 1), longest, key=lambda end: size(text[:end])), 1)
    if fits >= len(text):
        return text
    for pattern in _BREAKS:
        ends = [found.end() for found in pattern.finditer(text, fits // 2, fits)]
        if ends:
            return text[: ends[-1]]
    return text[: next((end for end in range(fits, fits // 2, -1) if _is_between_signs(text, end)), fits)]


def _is_between_signs(text: str, at: int) -> bool:
    """An accent stays with its letter, and an emoji stays whole."""
    return _JOINER not in text[at - 1 : at + 1] and unicodedata.category(text[at]) not in ("Mn", "Mc", "Me", "Sk")
