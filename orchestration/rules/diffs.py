"""Comparing two lists of lines with a bounded amount of work. On repetitive text, difflib alone takes cubic time."""

from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import accumulate, takewhile
from operator import eq

MOST_STEPS = 2_000_000  # about half a second
Change = tuple[str, int, int, int, int]


class _Matcher(SequenceMatcher[str]):
    """Once its steps are spent it finds no more lines in common, so the rest of the diff is longer but still true."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new)
        places: dict[str, list[int]] = self.b2j  # type: ignore[attr-defined]
        self.steps_before = [0, *accumulate(1 + len(places.get(line, ())) for line in old)]
        self.steps_left = MOST_STEPS

    def find_longest_match(self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None) -> Match:
        steps = self.steps_before[-1 if ahi is None else ahi] - self.steps_before[alo]
        if steps > self.steps_left:
            return Match(alo, blo, 0)
        self.steps_left -= steps
        return super().find_longest_match(alo, ahi, blo, bhi)


def hunks(old: Sequence[str], new: Sequence[str], context: int = 3) -> Iterator[list[Change]]:
    """As `SequenceMatcher.get_grouped_opcodes`. What both begin and end with costs no steps."""
    start = max(_in_common(old, new) - context, 0)
    end = max(_in_common(old[start:][::-1], new[start:][::-1]) - 2 * context, 0)
    matcher = _Matcher(old[start : len(old) - end], new[start : len(new) - end])
    for hunk in matcher.get_grouped_opcodes(context):
        yield [(kind, a + start, b + start, c + start, d + start) for kind, a, b, c, d in hunk]


def unified(old: Sequence[str], new: Sequence[str], old_name: str, new_name: str, end: str = "\n") -> Iterator[str]:
    """As `difflib.unified_diff`. `end` follows each heading."""
    for number, hunk in enumerate(hunks(old, new)):
        if number == 0:
            yield from (f"--- {old_name}{end}", f"+++ {new_name}{end}")
        yield f"@@ -{_span(hunk[0][1], hunk[-1][2])} +{_span(hunk[0][3], hunk[-1][4])} @@{end}"
        for kind, old_from, old_to, new_from, new_to in hunk:
            if kind == "equal":
                yield from (f" {line}" for line in old[old_from:old_to])
            else:
                yield from (f"-{line}" for line in old[old_from:old_to])
                yield from (f"+{line}" for line in new[new_from:new_to])


def _in_common(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))


def _span(start: int, stop: int) -> str:
    length = stop - start
    return str(stop) if length == 1 else f"{start + 1 if length else start},{length}"
