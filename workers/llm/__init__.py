"""The model gateway: every chat model call goes through `complete`. Nothing here imports Django."""

from workers.llm.gateway import complete
from workers.llm.models import limits, prices
from workers.llm.tokens import digit_surplus, estimate_tokens
from workers.llm.types import (
    Call,
    ContextOverflow,
    Limits,
    Message,
    ModelError,
    Reply,
    Request,
    RetryLater,
    Stopped,
    Tries,
    TryAgain,
    Usage,
)

__all__ = [
    "Call",
    "ContextOverflow",
    "Limits",
    "Message",
    "ModelError",
    "Reply",
    "Request",
    "RetryLater",
    "Stopped",
    "Tries",
    "TryAgain",
    "Usage",
    "complete",
    "digit_surplus",
    "estimate_tokens",
    "limits",
    "prices",
]
