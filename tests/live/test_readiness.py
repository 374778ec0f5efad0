"""`/health/ready`, while parts of a real service stand still."""

import os
import signal

import redis

from orchestration import readiness
from tests.support.service import until


def test_it_is_ready_only_while_beat_and_a_worker_run_whatever_the_clock_does(jarvis):
    def status(path="/health/ready"):
        return jarvis.http.get(path, headers={"Authorization": ""}).status_code

    store = redis.Redis.from_url(jarvis.json("status")["redis_url"])
    until(lambda: status() == 200)
    assert 0 < store.pttl(readiness.KEY) <= readiness.LIFE_MS
    # What Redis makes of the last tick when the clock goes an hour forward, and an hour back.
    for name, left_ms in ("beat", 0), ("worker", 3_600_000):
        [pid] = jarvis.pids(name)
        os.kill(pid, signal.SIGSTOP)
        try:
            until(lambda: (store.pexpire(readiness.KEY, left_ms), status())[1] == 503)  # noqa: B023
            assert status("/health") == 200
        finally:
            os.kill(pid, signal.SIGCONT)
        until(lambda: status() == 200)
