"""Counting tokens without a tokenizer."""

import json
import math
from collections.abc import Sequence
from typing import Any

from gateway.types import Message

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def estimate_tokens(messages: Sequence[Message], tools: Sequence[dict[str, Any]] = ()) -> int:
    """Errs on the high side. The JSON around each message stands in for the provider's own framing."""
    return text_tokens(_encode([messages, tools]))


def digit_surplus(messages: Sequence[Message]) -> int:
    """What figures may add to the estimate: many tokenizers take a token for each digit. A budget must allow for it."""
    text = "".join(str(message.get("content")) for message in messages).encode("ascii", "ignore")
    return len(text) - len(text.translate(None, b"0123456789"))


def text_tokens(text: str) -> int:
    plain = len(text) if text.isascii() else len(text.encode("ascii", "ignore"))
    return math.ceil(plain / 3 + (len(text) - plain) * 1.3)
