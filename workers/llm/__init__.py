"""The model gateway: every chat model call goes through `complete`. Nothing here imports Django."""

from workers.llm.gateway import complete
from workers.llm.models import limits
from workers.llm.tokens import estimate_tokens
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
    "Usage",
    "complete",
    "estimate_tokens",
    "limits",
]
