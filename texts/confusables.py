"""Why a file that looks right does not parse: a character from a web page or a Chinese keyboard."""

import re
import unicodedata

# Only up to where a value starts: inside one, they are ordinary text.
_IN_THE_SYNTAX = re.compile(r"""[ \t-]*+["\w.]*+[ \t]*+(?:[:=][ \t]*+)?([\xa0\u3000\u200b：＝“”‘’])""", re.ASCII)


def hint(source: str) -> str:
    """A sentence to follow a parser's message, or ""."""
    for number, line in enumerate(source.split("\n"), 1):
        if line.startswith("```"):
            return f" Line {number} is a Markdown fence."
        found = _IN_THE_SYNTAX.match(line)
        if found:
            return f" Line {number} has a {unicodedata.name(found[1]).lower()} at column {found.end()}."
    return ""
