"""Whether a chat that a client sends back may hold what only the local model has seen."""

from collections.abc import Iterable


def lines(texts: Iterable[str]) -> set[str]:
    """Clients wrap, trim and join messages, so they are compared line by line."""
    found = {" ".join(line.split()) for text in texts for line in text.splitlines()}
    return {line for line in found if any(map(str.isalnum, line))}


def may_be_private(history: set[str], local: set[str], hosted: set[str], *, is_placed: bool) -> bool:
    """A line is private if only local runs have it. A history with no line that is known could be anything."""
    return bool((history & local) - hosted) or not (is_placed or history & hosted)
