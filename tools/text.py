"""Text as people save it: read in bounded memory, and changed without disturbing the rest."""

import io
import re
from collections.abc import Iterator
from typing import BinaryIO

from orchestration.rules import encodings
from tools.base import ToolError

BLOCK = 2**20
BOM = "\ufeff"
_NEWLINE = re.compile(r"\r\n|\r|\n")


def encoding_of(data: bytes) -> str:
    if not (encoding := encodings.detect(data)):
        raise ToolError(
            "This is binary data, or text in none of UTF-8, UTF-16, GBK and Windows-1252. Convert it to UTF-8 first."
        )
    return encoding


def reader(file: BinaryIO) -> io.TextIOWrapper:
    """The file's text, without a byte-order mark, and with every line ending as a line feed."""
    encoding = encoding_of(file.read(encodings.SAMPLE_BYTES + 1))
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, errors="replace")
    if text.read(1) != BOM:
        text.seek(0)
    return text


def piece(text: io.TextIOWrapper, offset: int, size: int) -> tuple[str, bool]:
    """Up to `size` characters from `offset`, ending with a whole line where it can, and whether more follow."""
    skipped = 0
    while skipped < offset and (block := text.read(min(BLOCK, offset - skipped))):
        skipped += len(block)
    if skipped < offset:
        raise ToolError(f"The file has only {skipped} characters. Use a smaller offset.")
    content = text.read(size)
    if not text.read(1):
        return content, False
    return content[: content.rfind("\n", size // 2) + 1 or size], True


def excerpts(text: io.TextIOWrapper, query: str) -> Iterator[tuple[int, str]]:
    """Each line's number, and its words around `query`, or "" if it has none: a caller can give up at any line."""
    wanted = re.compile(re.escape(query), re.IGNORECASE)
    number, carried = 1, ""
    while part := text.readline(BLOCK):
        line = carried + part
        found = wanted.search(line)
        yield number, line[max(found.start() - 80, 0) : found.start() + 160].strip() if found else ""
        # A very long line comes in parts, and a match may lie across two of them.
        number, carried = (number + 1, "") if part.endswith("\n") else (number, line[len(line) - len(query) + 1 :])


def replace_once(data: bytes, old: str, new: str) -> bytes:
    """Replace the one occurrence of `old`. The encoding, byte-order mark and line endings stay as they are."""
    encoding = encoding_of(data)
    try:
        content = data.decode(encoding)
        start, end = _only_match(content, old)
        ending = _NEWLINE.search(content, start) or _NEWLINE.search(content)
        return (content[:start] + _NEWLINE.sub(ending[0] if ending else "\n", new) + content[end:]).encode(encoding)
    except UnicodeError:
        raise ToolError(
            f"The file is saved as {encoding}, which cannot hold all of this text. Use write_file to save it as UTF-8."
        ) from None


def _only_match(content: str, old: str) -> tuple[int, int]:
    wanted = re.compile(r"(?:\r\n|\r(?!\n)|(?<!\r)\n)".join(map(re.escape, _NEWLINE.split(old))))
    found = wanted.search(content)
    if not found:
        raise ToolError("The old text is not in the file. Read the file again and copy the text exactly.")
    if wanted.search(content, found.start() + 1):
        raise ToolError("The old text occurs more than once. Include the lines around it, so that it is unique.")
    return found.span()
