"""Finding words in a document's text, where a line ends wherever the page was full."""

import re
from collections.abc import Iterator

_PAGE = re.compile(r"^\[Page (\d+) of \d+\]$", re.MULTILINE)


def excerpts(text: str, query: str) -> Iterator[tuple[str, str]]:
    """Where each line with a match is, and its words. A document has no line numbers, so the place is an offset."""
    words = [r"(?:-?\n)?".join(map(re.escape, word)) for word in query.split()]
    wanted = re.compile(r"\s+".join(words) or re.escape(query), re.IGNORECASE)
    position, page = 0, ""
    while found := wanted.search(text, position):
        start = max(text.rfind("\n", 0, found.start()) + 1, found.start() - 80)
        end = text.find("\n", found.end()) % (len(text) + 1)
        for mark in _PAGE.finditer(text, position, end):
            page = f"page {mark[1]}, "
        yield f" {page}offset {start}", " ".join(text[start : min(end, found.end() + 160)].split())
        position = end
