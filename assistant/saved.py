"""Text as people save it."""

import codecs
from contextlib import suppress


def decoded(data: bytes) -> str:
    """With no byte-order mark, and line feeds only. It may be cut mid-character. Binary data gives ""."""
    text = _as_text(data)
    return "" if "\0" in text else text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _as_text(data: bytes) -> str:
    if b"\0" not in data:
        with suppress(UnicodeDecodeError):
            return codecs.utf_8_decode(data)[0]
    from orchestration.rules.encodings import detect  # slow to import, and seldom needed

    # The last character may have been cut in half, which would rule its encoding out.
    encoding = detect(data) or detect(data[:-1]) or detect(data[:-2])
    return data.decode(encoding, "replace") if encoding else ""
