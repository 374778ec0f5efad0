"""Celery's thread pool, with lanes, so that long tasks cannot starve the verifier or the tick."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from celery.concurrency.base import apply_target
from celery.concurrency.thread import ApplyResult, TaskPool

from orchestration import jobs
from workers import claims
from workers.tasks import TICK


class LanedPool(TaskPool):
    drain_seconds: float

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.lanes: dict[str, Any] = {jobs.VERIFY: ThreadPoolExecutor(self.limit), TICK: ThreadPoolExecutor(2)}

    def on_apply(
        self,
        target: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        callback: Callable[..., Any],
        accept_callback: Callable[..., Any],
        **_: Any,
    ) -> ApplyResult:
        lane = self.lanes.get(args[0]) or self.executor
        return ApplyResult(lane.submit(apply_target, target, args, kwargs, callback, accept_callback))

    def on_stop(self) -> None:
        claims.drain(self.drain_seconds)
        for lane in (self.executor, *self.lanes.values()):
            lane.shutdown(wait=False, cancel_futures=True)
