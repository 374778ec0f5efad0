"""What goes into the model gateway and what comes out."""

from dataclasses import dataclass, field
from typing import Any

Message = dict[str, Any]  # an OpenAI chat message


@dataclass(frozen=True)
class Request:
    model: str  # empty for the configured one
    messages: list[Message]
    tools: list[dict[str, Any]]  # OpenAI function tools
    max_output_tokens: int
    require_tool: bool = False  # a wish: some providers refuse it
    fall_back: bool = True
    headers: dict[str, str] = field(default_factory=dict)
    not_yet: tuple[str, ...] = ()  # tools that JSON actions leave out this time. They stay in the cached prompt.


@dataclass(frozen=True)
class Limits:
    """What a call can hold and cost. Prices are US dollars a token, the highest among a model and its fallbacks."""

    context_window: int
    max_output_tokens: int
    input_price: float | None
    output_price: float | None


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0  # None when the price is unknown

    def __add__(self, other: "Usage") -> "Usage":
        cost = None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd
        return Usage(self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens, cost)


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: dict[str, Any]
    fault: str = ""  # why this call must not run, worded for the model


@dataclass(frozen=True)
class Reply:
    message: Message  # always valid to send back, with one entry in `tool_calls` for each of `calls`
    text: str
    calls: list[Call]
    usage: Usage
    model: str
    fault: str = ""  # why a reply with no calls is no answer either, worded for the model


class ModelError(Exception):
    """No model could answer, and trying again will not help. The message names the cause and the fix."""

    usage = Usage()  # what the failed attempts cost


class RetryLater(ModelError):
    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class ContextOverflow(ModelError):
    """The provider found the prompt too long."""


class Stopped(ModelError):
    """The caller's stop event was set."""
