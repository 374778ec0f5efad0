"""Text as people save it: read in bounded memory, and changed without disturbing the rest."""

import io
import re
from bisect import bisect, bisect_left
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, TextIO

from jarvis_project import secrets
from texts import encodings
from texts.encodings import BOM
from tools.base import ToolError
from tools.masks import Masks

BLOCK = 2**20
MARGIN = 8192  # characters: longer than any secret
_NEWLINE = re.compile(r"\r\n|\r|\n")


class Unread(ToolError):
    """The file may well hold text, which cannot be got at."""


def encoding_of(file: BinaryIO) -> str:
    try:
        return encodings.detect(file)
    except encodings.Ambiguous as doubt:
        raise Unread(f"This {doubt} Give read_file the encoding in which it makes sense.") from None
    except encodings.NotText as fault:
        raise ToolError(f"This {fault}") from None


def reader(file: BinaryIO, encoding: str = "") -> TextIO:
    """The file's text, without a byte-order mark, and with every line ending as a line feed."""
    try:
        text = io.TextIOWrapper(file, encoding or encoding_of(file), errors="replace")
        if text.read(1) != BOM:
            text.seek(0)
    except (LookupError, ValueError):
        raise ToolError(f"The file cannot be read as {encoding!r}. Name another encoding, or none.") from None
    return text


def piece(text: TextIO, offset: int, size: int) -> tuple[str, int | None]:
    """Up to `size` characters from `offset` of a file too large to hold, and where the next piece begins, if any.

    The text on either side is read too, since a secret that is cut in two could not be masked.
    """
    skipped, start = 0, max(offset - MARGIN, 0)
    while skipped < start and (block := text.read(min(BLOCK, start - skipped))):
        skipped += len(block)
    window = text.read(offset - skipped + size + MARGIN)
    _check_offset(offset, skipped + len(window))
    first = offset - skipped
    last = first + len(piece_of(window, first, size)[0])
    for secret in secrets.known().pattern.finditer(window):
        first = secret.start() if secret.start() < first < secret.end() else first
        last = secret.end() if secret.start() < last < secret.end() else last
    return window[first:last], skipped + last if last < len(window) else None


def piece_of(text: str, offset: int, size: int) -> tuple[str, int | None]:
    """The same for a text in memory. A piece ends with a whole line where it can."""
    _check_offset(offset, len(text))
    content = text[offset : offset + size]
    if offset + size >= len(text):
        return content, None
    length = content.rfind("\n", size // 2) + 1 or size
    return content[:length], offset + length


def _check_offset(offset: int, length: int) -> None:
    if length < offset:
        raise ToolError(f"The file has only {length} characters. Use a smaller offset.")


def excerpts(text: TextIO, query: str) -> Iterator[tuple[int, str]]:
    """Each line's number, and its words around `query`, or "" if it has none: a caller can give up at any line."""
    wanted = re.compile("[ \xa0\u3000]".join(map(re.escape, query.split(" "))), re.IGNORECASE)
    number, carried = 1, ""
    while part := text.readline(BLOCK):
        line = carried + part
        # Masked first, or an excerpt could show half of a secret, and a search could spell one out.
        shown = secrets.redact(line) if wanted.search(line) else ""
        found = wanted.search(shown)
        yield number, shown[max(found.start() - 80, 0) : found.start() + 160].strip() if found else ""
        # A very long line comes in parts, and a match may lie across two of them.
        number, carried = (number + 1, "") if part.endswith("\n") else (number, line[len(line) - len(query) + 1 :])


def replace_once(data: bytes, old: str, new: str) -> tuple[bytes, str]:
    """Replace the one occurrence of `old` in the text as a model sees it, and no other byte. Also gives a note."""
    encoding = encoding_of(io.BytesIO(data))
    stray = "surrogatepass" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    try:
        before = data.decode(encoding, stray)
        masks = Masks(before)
        start, end = _only_match(masks.text, masks.hide(old))
        ending = _NEWLINE.search(masks.text, start) or _NEWLINE.search(masks.text)
        new = _NEWLINE.sub(ending[0] if ending else "\n", new)
        after = masks.restore(masks.text[:start] + new + masks.text[end:])
        # Some encodings have two codes for one character, so the text that stays is not encoded again.
        head, tail = _shared_ends(before, after)
        first, last = (len(before[:place].encode(encoding, stray)) for place in (head, len(before) - tail))
        edited = data[:first] + after[head : len(after) - tail].encode(encoding, stray) + data[last:]
        if edited.decode(encoding, stray) == after:
            return edited, masks.stray(after)
    except UnicodeError:
        pass
    raise ToolError(
        f"The file is saved as {encoding}, which cannot hold all of this text. Use write_file to save it as UTF-8."
    )


def _shared_ends(one: str, other: str) -> tuple[int, int]:
    """How many characters the two begin with, and how many of the rest they end with, in common."""
    shortest = min(len(one), len(other))
    head = bisect(range(1, shortest + 1), False, key=lambda size: not other.startswith(one[:size]))
    return head, bisect(range(1, shortest - head + 1), False, key=lambda size: not other.endswith(one[-size:]))


def masks_of(data: bytes) -> Masks:
    """The masks that read_file gave this content. ASCII secrets are found even where the encoding is in doubt."""
    try:
        return Masks(encodings.decode(data))
    except encodings.NotText:
        return Masks(data.decode(errors="replace"))


def saved_like(old: bytes, content: str, name: str) -> tuple[bytes, str]:
    """`content` as it should replace `old`, and its encoding: the program that saved the one must open the other."""
    encoding, before = "utf-8", ""
    with suppress(encodings.NotText):
        encoding = encodings.detect(io.BytesIO(old))
        before = old.decode(encoding, "replace")
    if content.startswith("#!"):  # a mark or a carriage return would keep a script from starting
        return content.encode(errors="replace"), "utf-8"
    endings = set(_NEWLINE.findall(before))
    if len(endings) == 1 and "\r" not in content:
        content = content.replace("\n", endings.pop())
    try:
        content.encode(encoding)
    except UnicodeEncodeError:
        encoding = "utf-8"
    # Without the mark, Excel reads UTF-8 as the local code page.
    for_excel = name.lower().endswith((".csv", ".tsv")) and not content.isascii() and encoding == "utf-8"
    was_unmarked_utf8 = not old.isascii() and before.encode() == old
    if before.startswith(BOM) or (for_excel and not was_unmarked_utf8):
        content = BOM + content.removeprefix(BOM)
    return content.encode(encoding, "replace"), encoding


def saved_as(content: str, encoding: str) -> bytes:
    try:
        return content.encode(encoding)
    except (LookupError, ValueError):
        raise ToolError(f"This text cannot be saved as {encoding!r}. Use utf-8.") from None


def _only_match(content: str, old: str) -> tuple[int, int]:
    """Line endings need not agree. A pattern would take the product of the two lengths on repetitive text."""
    text, wanted = _NEWLINE.sub("\n", content), _NEWLINE.sub("\n", old)
    start = text.find(wanted)
    if start < 0:
        raise ToolError("The old text is not in the file. Read the file again and copy the text exactly.")
    if text.find(wanted, start + 1) >= 0:
        raise ToolError("The old text occurs more than once. Include the lines around it, so that it is unique.")
    shortened = [found.start() - number for number, found in enumerate(re.finditer("\r\n", content))]
    end = start + len(wanted)
    return start + bisect_left(shortened, start), end + bisect_left(shortened, end)
