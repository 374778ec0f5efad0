"""Live signals over Redis. They only hurry a reader along: the events themselves are rows."""

from uuid import UUID

from orchestration import broker
from orchestration.broker import Signal
from orchestration.rules.states import GOING

CHANNEL_PREFIX = "jarvis:run:"
OFFERED = "offered"


def news(run_id: UUID, status: str) -> Signal:
    """The run has new events."""
    return Signal(f"{CHANNEL_PREFIX}{run_id}", {"status": status}, can_wait=status in GOING)


def offer(role: str) -> Signal:
    """A remote role has a task to claim."""
    return Signal(f"{CHANNEL_PREFIX}role:{role}", {"status": OFFERED})


def stream_text(run_id: UUID, offset: int, text: str) -> None:
    """Send a piece of the answer as it is written. Offset 0 begins it, or begins it again."""
    broker.post([Signal(f"{CHANNEL_PREFIX}{run_id}", {"offset": offset, "text": text})])
