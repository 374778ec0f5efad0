"""Turning values into text of a bounded size."""

import json
import re
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

# Control characters, the marks that reorder text on screen, and lone surrogates.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_encode = json.JSONEncoder(ensure_ascii=False).encode


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else _encode(value)


def visible(value: object) -> str:
    """Unsafe characters are spelt as JSON spells them, so JSON stays valid and nothing is hidden from an approver."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", str(value).replace("\r\n", "\n"))


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}… [{len(text) - limit} more characters]"


def some(names: Sequence[str], most: int = 10) -> str:
    rest = len(names) - most
    return ", ".join(clip(name, 100) for name in names[:most]) + (f" and {rest} more" if rest > 0 else "")


def headline(text: str, limit: int = 80) -> str:
    line = text.partition("\n")[0]
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def preview(value: Any, limit: int = 2000) -> Any:
    """The value itself if it is small; otherwise its shape, with the long parts cut."""
    text = as_text(value)
    if len(text) <= limit:
        return value
    if isinstance(value, dict) and len(value) <= 20:
        texts = {key: as_text(inner) for key, inner in value.items()}
        cap = fair_share([len(part) for part in texts.values()], limit)
        return {key: value[key] if len(part) <= cap else clip(part, cap) for key, part in texts.items()}
    return clip(text, limit)


def fair_share(sizes: Sequence[int], total: int) -> int:
    """The largest cap on each size that keeps their sum within `total`: short texts stay whole."""
    left = total
    for taken, size in enumerate(sorted(sizes)):
        if size > (share := left // (len(sizes) - taken)):
            return share
        left -= size
    return total


def explain(error: ValidationError) -> str:
    """The first few faults, on one line."""
    faults = [
        (".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")) for fault in error.errors()[:3]
    ]
    return "; ".join(f"{where}: {what}" if where else what for where, what in faults) + "."
