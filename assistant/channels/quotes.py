"""A message that refers to another."""

import textwrap


def quoting(text: str, quoted: str) -> str:
    """The sender's own words come first, and the other's are marked line by line. A command takes no quote."""
    if not quoted or text.startswith(("/", "／")):
        return text
    return f"{text}\n\n{textwrap.indent(quoted, '> ', lambda _: True)}"
