"""A Celery pool that runs `async def` tasks on the event loop, so that a task which waits holds no thread."""

import asyncio
import inspect
import logging
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace
from typing import Any

from celery.app.task import Context
from celery.concurrency.base import BasePool, apply_target
from celery.exceptions import Ignore
from kombu.serialization import loads

from orchestration import broker
from processes import event_loop
from workers import claims, tasks

log = logging.getLogger(__name__)

Callback = Callable[..., Any]
IGNORED = SimpleNamespace(exception=Ignore())  # all that Celery reads of such an outcome


class LoopPool(BasePool):
    body_can_be_buffer = True
    signal_safe = False
    drain_seconds: float

    def on_start(self) -> None:
        tasks.slots.limit = self.limit
        self.loop, self.running = event_loop.get(), set[asyncio.Task[None]]()
        self.ticks, self.periodic = ThreadPoolExecutor(2, "tick"), ThreadPoolExecutor(8, "periodic")

    def on_apply(
        self, target: Callback, args: Any, kwargs: Any, callback: Callback, accept_callback: Callback, **_: Any
    ) -> None:
        name, _id, headers, body, content_type, encoding = args
        if not inspect.iscoroutinefunction(run := self.app.tasks[name].run):
            threads = self.ticks if name == tasks.TICK else self.periodic
            threads.submit(apply_target, target, args, kwargs, callback, accept_callback)
            return
        arguments, _options, links = loads(body, content_type, encoding)
        accept_callback(os.getpid(), time.monotonic())
        self.loop.call_soon_threadsafe(self._start, partial(run, *arguments), Context(headers, **links), callback)

    def _start(self, *job: Any) -> None:
        self.running.add(task := self.loop.create_task(self._run(*job)))
        task.add_done_callback(self.running.discard)

    async def _run(self, work: Callback, request: Context, callback: Callback) -> None:
        """A member that failed would break its chord, so it is ignored, and the sweep sends it again."""
        began = time.monotonic()
        try:
            await work()
        except Exception as error:
            if not isinstance(error, Ignore):
                log.exception("A job was dropped, and the sweep will bring it back")
            broker.post([partial(callback, (1, IGNORED, 0))])
        else:
            done = partial(self.app.backend.mark_as_done, request.id, None, request, store_result=False)
            broker.post([done, partial(callback, (0, "None", time.monotonic() - began))])

    def on_stop(self) -> None:
        claims.drain(self.drain_seconds)
        broker.flush()
        for threads in self.ticks, self.periodic:
            threads.shutdown(wait=False, cancel_futures=True)
