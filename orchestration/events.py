"""Live signals over Redis. They only hurry a reader along: the events themselves are rows."""

import json
from contextlib import suppress
from functools import cache
from uuid import UUID

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from jarvis_project import config

CHANNEL_PREFIX = "jarvis:run:"
OFFERED = "offered"


@cache
def client() -> redis.Redis:
    url = config.current().effective_redis_url
    return redis.Redis.from_url(
        url, socket_timeout=2, socket_connect_timeout=2, retry=Retry(NoBackoff(), 1), max_connections=10_000
    )


def _publish(topic: UUID | str, **signal: object) -> None:
    with suppress(redis.RedisError):
        client().publish(f"{CHANNEL_PREFIX}{topic}", json.dumps(signal))


def announce(run_id: UUID, status: str) -> None:
    """The run has new events."""
    _publish(run_id, status=status)


def offer(role: str) -> None:
    """A remote role has a task to claim."""
    _publish(f"role:{role}", status=OFFERED)


def stream_text(run_id: UUID, offset: int, text: str) -> None:
    """A piece of the answer as it is written. Offset 0 begins it, or begins it again."""
    _publish(run_id, offset=offset, text=text)
