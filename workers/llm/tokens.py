"""Counting tokens without a tokenizer."""

import json
import math
from collections.abc import Sequence
from typing import Any

from workers.llm.types import Message


def estimate_tokens(messages: Sequence[Message], tools: Sequence[dict[str, Any]] = ()) -> int:
    """Errs on the high side. The JSON around each message stands in for the provider's own framing."""
    return text_tokens(json.dumps([messages, tools], ensure_ascii=False))


def text_tokens(text: str) -> int:
    plain = len(text.encode("ascii", "ignore"))
    return math.ceil(plain / 3 + (len(text) - plain) * 1.3)
