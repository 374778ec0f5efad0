"""Whether work is being done. Beat sends the tick and a worker runs it, so one recent tick shows that both live."""

from contextlib import suppress

from redis import RedisError

from orchestration import broker

KEY = "jarvis:ticked"
LIFE_MS = 10_000


def note_tick() -> None:
    with suppress(RedisError):
        broker.client().set(KEY, 1, px=LIFE_MS)


def has_ticked() -> bool:
    """Raises RedisError if Redis is away."""
    left = broker.client().pttl(KEY)
    if left > LIFE_MS:  # Redis expires keys by the wall clock, which was set back, so this one's age is unknown
        broker.client().delete(KEY)
    return 0 < left <= LIFE_MS
