"""Following a run as it happens. Events are read from their rows; Redis only says when to look."""

import asyncio
import json
import logging
import math
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Collection, Iterator
from contextlib import aclosing, contextmanager, suppress
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

import redis.asyncio as redis
from django.db.models import Exists, OuterRef, Q
from django.http import StreamingHttpResponse

from interfaces.api.handler import in_thread
from interfaces.api.shapes import event_json, run_json
from jarvis_project import config
from orchestration import events, queries, rows
from orchestration.actions.change import DATABASE_AWAY
from orchestration.models import Event, Run, Task
from orchestration.rules.states import GOING, Status, Wait

log = logging.getLogger(__name__)

T = TypeVar("T")
Json = dict[str, Any]

LOOK_ANYWAY_SECONDS = 3  # a signal can be lost
KEEP_ALIVE_SECONDS = 10  # proxies and clients give up on a silent stream
KEEP_ALIVE = ":\n\n"
BATCH = 500
MAX_DRAFTS = 1000

_after = rows.prepared(lambda run, seq: Event.objects.filter(run=run, seq__gt=seq).order_by("seq")[:BATCH])
_latest = rows.prepared(lambda run, seq: Event.objects.filter(run=run, seq__lte=seq).order_by("-seq")[:1])


class Outlook(NamedTuple):
    """Enough of a run to tell whether its readers have anything to read."""

    last_seq: int = 0
    status: str = ""
    stall: str = ""


class Listener:
    def __init__(self, topic: UUID | str, every_signal: bool) -> None:
        self.topic, self.every_signal = topic, every_signal
        self.outlook = Outlook()
        self.woken = asyncio.Event()
        self.stale = True  # are there rows that it has not read?

    async def pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.woken.wait()
        self.woken.clear()

    def show(self, outlook: Outlook) -> None:
        if outlook != self.outlook:
            self.outlook, self.stale = outlook, True
            self.woken.set()


class Hub:
    """The web process's one subscription and one poll, shared by all readers."""

    def __init__(self) -> None:
        self.listeners: dict[str, set[Listener]] = defaultdict(set)
        self.drafts: dict[str, str] = {}  # the answer so far, kept so that a late reader misses none of it
        self.offers = 0  # lets a claim tell whether one came while it was not listening

    @contextmanager
    def listening(self, topic: UUID | str, *, every_signal: bool) -> Iterator[Listener]:
        listener, key = Listener(topic, every_signal), str(topic)
        self.listeners[key].add(listener)
        try:
            yield listener
        finally:
            self.listeners[key].discard(listener)
            if not self.listeners[key]:
                del self.listeners[key]

    async def run(self) -> None:
        await asyncio.gather(self._subscribe(), self._poll())

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(LOOK_ANYWAY_SECONDS)
            try:
                await self.look()
            except Exception:
                log.exception("The runs that have readers could not be looked at, and will be again")

    async def look(self) -> None:
        """Wake the readers of the runs that have changed since the last look, whether or not Redis said so."""
        readers = [(each, each.topic) for some in self.listeners.values() for each in some]
        if followed := {listener: topic for listener, topic in readers if isinstance(topic, UUID)}:
            outlooks = await read(lambda: _outlooks(set(followed.values())))
            for listener, run_id in followed.items():
                listener.show(outlooks.get(run_id, Outlook()))

    async def _subscribe(self) -> None:
        while True:
            with suppress(redis.RedisError, OSError):
                client = redis.from_url(config.current().effective_redis_url, socket_timeout=None)
                async with client, client.pubsub(ignore_subscribe_messages=True) as subscription:
                    await subscription.psubscribe(f"{events.CHANNEL_PREFIX}*")
                    async for message in subscription.listen():
                        key = message["channel"].decode().removeprefix(events.CHANNEL_PREFIX)
                        self._deliver(key, json.loads(message["data"]))
            await asyncio.sleep(0.2)

    def _deliver(self, key: str, signal: Json) -> None:
        status = signal.get("status")
        self.offers += status == events.OFFERED
        if status in Run.ENDED:
            self.drafts.pop(key, None)
        elif status is None and signal["offset"] <= len(draft := self.drafts.get(key, "")):
            self.drafts[key] = draft[: signal["offset"]] + signal["text"]
            if len(self.drafts) > MAX_DRAFTS:
                del self.drafts[next(iter(self.drafts))]
        for listener in self.listeners.get(key, ()):
            if listener.every_signal or (status and status not in GOING):
                listener.stale |= status is not None
                listener.woken.set()


hub = Hub()


async def read(query: Callable[[], T]) -> T:
    """Run a query off the event loop, waiting out a restart of the database."""
    while True:
        with suppress(*DATABASE_AWAY):
            return await in_thread(query)
        await asyncio.sleep(0.5)


async def once_settled(run_id: UUID, describe: Callable[[Run], T | None], seconds: float = math.inf) -> T:
    """Describe the run once it has ended or needs a person, or when the time is up. No thread waits for it."""

    def look() -> T | None:
        run = rows.get(Run, run_id)
        return describe(run) if clock() >= deadline or run.status not in GOING else None

    clock = asyncio.get_running_loop().time
    deadline = clock() + seconds
    with hub.listening(run_id, every_signal=False) as listener:
        while (described := await read(look)) is None:
            await listener.pause(deadline - clock())
    return described


def settled(run_id: UUID, seconds: float) -> StreamingHttpResponse:
    async def body() -> AsyncIterator[str]:
        yield await once_settled(run_id, lambda run: json.dumps(run_json(run), ensure_ascii=False), seconds)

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


def _outlooks(run_ids: Collection[UUID]) -> dict[UUID, Outlook]:
    ready = Task.objects.filter(Q(status=Status.PENDING) | Q(waiting_for=Wait.AGENT))
    found = Run.objects.filter(pk__in=run_ids).values_list(
        "id", "last_seq", "status", Exists(ready.filter(run=OuterRef("pk")))
    )
    tasks = list(ready.filter(run__in=[run_id for run_id, _, _, has_ready in found if has_ready]))
    stalls, reasons = queries.stalls(tasks), defaultdict(set)
    for task in tasks:
        if task.id in stalls:
            reasons[task.run_id].add(stalls[task.id])
    return {run_id: Outlook(seq, status, " ".join(sorted(reasons[run_id]))) for run_id, seq, status, _ in found}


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
