"""Following a run as it happens. Events are read from their rows; the hub only says when to look."""

import asyncio
import json
import math
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from typing import Any, TypeVar
from uuid import UUID

from django.http import StreamingHttpResponse
from pydantic_core import to_json

from interfaces.api.handler import read
from interfaces.api.hub import hub
from interfaces.api.serializers import event_json, run_json
from orchestration.models import Event, Run
from orchestration.rules.states import GOING
from orchestration.store import rows

T = TypeVar("T")
Json = dict[str, Any]

KEEP_ALIVE_SECONDS = 10  # proxies and clients give up on a silent stream
KEEP_ALIVE = ":\n\n"
BATCH = 500

_after = rows.prepared(lambda run, seq: Event.objects.filter(run=run, seq__gt=seq).order_by("seq")[:BATCH])
_latest = rows.prepared(lambda run, seq: Event.objects.filter(run=run, seq__lte=seq).order_by("-seq")[:1])


async def once_settled(
    run_id: UUID, describe: Callable[[Run], T | None], seconds: float = math.inf, *, seen_going: bool = False
) -> T:
    """Describe the run once it has ended or needs a person, or when the time is up. No thread waits for it.

    `seen_going` says that the caller has only just read the run, which spares reading it again before the wait.
    """

    def look() -> T | None:
        run = rows.get(Run, run_id)
        return describe(run) if clock() >= deadline or run.status not in GOING else None

    clock = asyncio.get_running_loop().time
    deadline = clock() + seconds
    with hub.listening(run_id, every_signal=False) as listener:
        if seen_going and str(run_id) not in hub.settled:
            await listener.pause(seconds)
        while (described := await read(look)) is None:
            await listener.pause(deadline - clock())
    return described


def settled(run_id: UUID, seconds: float, *, seen_going: bool = False) -> StreamingHttpResponse:
    async def body() -> AsyncIterator[bytes]:
        yield await once_settled(run_id, lambda run: to_json(run_json(run)), seconds, seen_going=seen_going)

    return StreamingHttpResponse(body(), content_type="application/json")


def event_stream(frames: AsyncIterator[str]) -> StreamingHttpResponse:
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(frames, content_type="text/event-stream", headers=headers)


def follow(run_id: UUID, after: int) -> StreamingHttpResponse:
    return event_stream(_stream(run_id, after))


async def _stream(run_id: UUID, after: int) -> AsyncIterator[str]:
    async with aclosing(news(run_id, after)) as batches:
        async for batch in batches:
            yield "".join(map(_frame, batch)) or KEEP_ALIVE


async def news(run_id: UUID, after: int) -> AsyncGenerator[list[Json], None]:
    """A run's events and the pieces of its answer, up to `run.finished`. A long silence gives an empty batch."""
    answer, stalled = AnswerStream(resumed=after > 0), ""
    with hub.listening(run_id, every_signal=True) as listener:
        while True:
            found: list[Json] = []
            if listener.stale:
                listener.stale = False
                found, finished = await read(lambda: _events(run_id, after))  # noqa: B023 (awaited at once)
                after = found[-1]["seq"] if found else after
                if finished:
                    yield [*found, *answer.finish(finished["data"]["answer"]), finished]
                    return
                listener.stale |= len(found) == BATCH
                if listener.outlook.stall != stalled:
                    found.append(_unstored("run.stalled", {"waiting_reason": (stalled := listener.outlook.stall)}))
            yield found + answer.follow(hub.drafts.get(str(run_id), ""))
            if not listener.stale:
                await listener.pause(KEEP_ALIVE_SECONDS)


def _events(run_id: UUID, after: int) -> tuple[list[Json], Json | None]:
    """The events after the cursor and, apart from them, the last of all, which carries the run."""
    found = _after(run_id, after)
    last = (found or _latest(run_id, after))[-1]
    if last.type != "run.finished":
        return [event_json(event) for event in found], None
    return [event_json(event) for event in found[:-1]], event_json(last) | {"data": run_json(last.run)}


def _unstored(type: str, data: Json) -> Json:
    return {"seq": None, "type": type, "at": None, "agent_id": None, "task_id": None, "data": data}


def _frame(event: Json) -> str:
    cursor = f"id: {event['seq']}\n" if event["seq"] else ""
    return f"{cursor}event: {event['type']}\ndata: {json.dumps(event)}\n\n"


class AnswerStream:
    """What one reader has of the answer. A retried model call that says the same again sends nothing twice."""

    def __init__(self, *, resumed: bool) -> None:
        self.sent = ""
        self.unknown = resumed  # it may hold text from its last connection

    def follow(self, draft: str) -> list[Json]:
        return [] if self.sent.startswith(draft) else self._send(draft)

    def finish(self, answer: str) -> list[Json]:
        return [] if answer == self.sent else self._send(answer)

    def _send(self, text: str) -> list[Json]:
        goes_on = text.startswith(self.sent) and not self.unknown
        data = {"delta": text[len(self.sent) :]} if goes_on else {"delta": text, "reset": True}
        self.sent, self.unknown = text, False
        return [_unstored("agent.stream", data)]
