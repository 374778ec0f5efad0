"""A message that refers to another."""

import re
import textwrap

UNKNOWN = "[an earlier message]"  # where a service tells only that there is a quote


def quoting(text: str, quoted: str) -> str:
    """The sender's own words come first, and the other's are marked line by line. A command takes no quote."""
    if not quoted or text.startswith(("/", "／")):
        return text
    return f"{text}\n\n{textwrap.indent(quoted, '> ', lambda _: True)}"


def parted(text: str) -> tuple[str, str]:
    """The sender's own words, and the quote if there is one."""
    words, _, quoted = text.partition("\n\n> ")
    return (words, quoted) if all(line.startswith(">") for line in quoted.splitlines()[1:]) else (text, "")


def is_from(quoted: str, text: str) -> bool:
    """An app may cut a quote short, and change its marks and spaces."""
    return re.sub(r"[\W_]", "", quoted) in re.sub(r"[\W_]", "", text)
