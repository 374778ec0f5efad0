"""Strict JSON. Nothing is ever repaired: a guess at what a call meant would then be run."""

import json
import math
from typing import Any

from texts.nesting import is_too_deep


def parse(text: str) -> Any:
    """The value, or None if the text is not JSON that a database can store."""
    try:
        value = _decode(text)
    except (ValueError, RecursionError):
        return None
    return None if is_too_deep(value) else value


def parse_object(text: str) -> dict[str, Any] | None:
    value = parse(text)
    return value if isinstance(value, dict) else None


def _finite(literal: str) -> float:
    number = float(literal)
    if not math.isfinite(number):
        raise ValueError(literal)
    return number


# A raw line break inside a string has only one meaning, so it is let through.
_decode = json.JSONDecoder(parse_float=_finite, parse_constant=_finite, strict=False).decode


def as_text(arguments: Any) -> str:
    """Some servers send arguments as an object, where the protocol has a string."""
    if arguments is None:
        return ""
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
