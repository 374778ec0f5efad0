"""The time of a query in a large store: made-up words with Zipf's frequencies, and random vectors."""

import time
from datetime import timedelta
from statistics import median, quantiles

import numpy as np
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.utils import timezone

from assistant.memory import actions, recall
from assistant.models.memory import Memory, Mention, Vector
from benchmarks.recall.quality import await_embedder, words_alone
from jarvis_project import config
from orchestration.actions import accounts
from orchestration.store import rows
from processes import registry

VOCABULARY, TERMS, SITTING, QUERIES, CHUNK = 20_000, 12, 20, 100, 2000
WIDTH = 384  # the default model's
_random = np.random.default_rng(1)
_cumulative = np.cumsum(1 / np.arange(5, VOCABULARY + 5))


def measure(size: int) -> None:
    user = User.objects.filter(username=f"large-{size}").first() or _seeded(size)
    queries = [f"What about {_text(6)}?" for _ in range(QUERIES)]
    with words_alone():
        print(f"{size:,} memories on {connection.vendor}, by words: {_timed(user, queries)}", flush=True)
    await_embedder(user)
    print(f"{size:,} memories on {connection.vendor}, fused: {_timed(user, queries)}")


def _timed(user: User, queries: list[str]) -> str:
    times, spent = [], _cpu_seconds()
    for query in queries:
        began = time.perf_counter()
        assert recall.search(user, query)
        times.append((time.perf_counter() - began) * 1000)
    cpu = (_cpu_seconds() - spent) * 1000 / len(queries)
    return f"median {median(times):.0f} ms, 95th percentile {quantiles(times, n=20)[-1]:.0f} ms, CPU {cpu:.0f} ms"


def _cpu_seconds() -> float:
    """Of this process and the embedder. Unlike the time taken, it changes little when the machine is busy."""
    return time.process_time() + sum(sum(each.cpu_times()[:2]) for each in registry.running().values())


def _text(length: int) -> str:
    return " ".join(f"w{rank}" for rank in np.searchsorted(_cumulative, _random.random(length) * _cumulative[-1]))


def _seeded(size: int) -> User:
    user, model = accounts.add_user(f"large-{size}"), config.current().embedding_model
    for first in range(0, size, CHUNK):
        with transaction.atomic():
            Memory.objects.bulk_create(_episode(user, number) for number in range(first, min(first + CHUNK, size)))
            stored = list(Memory.objects.filter(user=user, number__gt=first))
            rows.insert_values(Mention, [mention for memory in stored for mention in actions.mentions(memory)])
            vectors = (_random.standard_normal((len(stored), WIDTH)) / WIDTH**0.5).astype(np.float16)
            Vector.objects.bulk_create(
                Vector(memory=memory, user_id=user.pk, number=memory.number, model=model, data=vector.tobytes())
                for memory, vector in zip(stored, vectors, strict=True)
            )
    return user


def _episode(user: User, before: int) -> Memory:
    memory = Memory(user=user, layer=Memory.Layer.EPISODE, text=_text(TERMS), embedded=True, consolidated=True)
    memory.number, memory.sitting = before + 1, before // SITTING * SITTING + 1
    memory.at = timezone.now() - timedelta(hours=before // SITTING)
    return memory
