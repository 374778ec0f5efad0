"""Telling an agent that goes round in circles from one that is getting somewhere."""

from collections.abc import Hashable, Iterable

WARN_AT = 2
STOP_AT = 4


def staleness(turns: Iterable[set[Hashable] | None]) -> list[int]:
    """For each turn's calls, how many turns in a row have made no new call. None is news, and starts afresh."""
    seen: set[Hashable] = set()
    counts = [0]
    for calls in turns:
        if calls is None:
            seen.clear()
        counts.append(counts[-1] + 1 if calls and calls <= seen else 0)
        seen |= calls or set()
    return counts[1:]
