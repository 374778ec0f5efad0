"""Live signals over Redis. They only hurry a reader along: the events themselves are rows."""

import json
import threading
import time
from contextlib import suppress
from functools import cache
from uuid import UUID

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from jarvis_project import config
from orchestration.rules.states import GOING, RunStatus

CHANNEL_PREFIX = "jarvis:run:"
OFFERED = "offered"
GATHER_SECONDS = 0.05


@cache
def client() -> redis.Redis:
    url = config.current().effective_redis_url
    return redis.Redis.from_url(
        url, socket_timeout=2, socket_connect_timeout=2, retry=Retry(NoBackoff(), 1), max_connections=10_000
    )


def _publish(topic: UUID | str, **signal: object) -> None:
    with suppress(redis.RedisError):
        client().publish(f"{CHANNEL_PREFIX}{topic}", json.dumps(signal))


class _Progress:
    """A run makes many changes in a moment. Its readers are woken once for them all, and off the run's thread."""

    def __init__(self) -> None:
        self.runs: set[UUID] = set()
        self.lock = threading.Lock()

    def add(self, run_id: UUID) -> None:
        with self.lock:
            if not self.runs:
                threading.Thread(target=self._send, name="progress", daemon=True).start()
            self.runs.add(run_id)

    def _send(self) -> None:
        time.sleep(GATHER_SECONDS)
        with self.lock:
            runs, self.runs = self.runs, set()
        with suppress(redis.RedisError), client().pipeline(transaction=False) as batch:
            for run_id in runs:
                batch.publish(f"{CHANNEL_PREFIX}{run_id}", json.dumps({"status": RunStatus.RUNNING}))
            batch.execute()


_progress = _Progress()


def announce(run_id: UUID, status: str) -> None:
    """The run has new events."""
    _progress.add(run_id) if status in GOING else _publish(run_id, status=status)


def offer(role: str) -> None:
    """A remote role has a task to claim."""
    _publish(f"role:{role}", status=OFFERED)


def stream_text(run_id: UUID, offset: int, text: str) -> None:
    """A piece of the answer as it is written. Offset 0 begins it, or begins it again."""
    _publish(run_id, offset=offset, text=text)
