"""Telling how a text file was saved."""

import codecs

from charset_normalizer import from_bytes

# Given every code page to choose from, the library misreads short Western and Chinese files.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb18030", "cp1252"]
SAMPLE_BYTES = 12 * 2**16  # whole characters, whether each takes two, three or four bytes
_INSIDE_A_CHARACTER = bytes(range(ord("0"), 256))  # lower bytes stand alone in UTF-8 and GB 18030


def detect(data: bytes) -> str | None:
    """A codec that gives back the very same bytes: it leaves a byte-order mark in the text. None if there is none."""
    ranked = from_bytes(_sample(data), cp_isolation=ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    # A few words of UTF-8 can rank higher as Chinese, but other text is hardly ever valid UTF-8 by chance.
    match = min(ranked, key=lambda candidate: candidate.encoding != "utf_8", default=None)
    if match is None or "\0" in str(match):
        return None
    if match.encoding in ("utf_16", "utf_32"):
        return match.encoding + ("_le" if data.startswith(codecs.BOM_LE) else "_be")
    return match.encoding


def _sample(data: bytes) -> bytes:
    """The start of the data, cut after a space or the like, since half a character would rule its encoding out."""
    if len(data) <= SAMPLE_BYTES:
        return data
    start = data[:SAMPLE_BYTES]
    return start if b"\0" in start else start.rstrip(_INSIDE_A_CHARACTER) or start  # NULs: UTF-16 or 32, cut evenly
