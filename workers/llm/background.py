"""Waiting in a way that a stop event can end. A blocked thread cannot be interrupted, but a task can be cancelled."""

import asyncio
import queue
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from functools import cache
from typing import Any, TypeVar

import uvloop

from workers.llm.types import Stopped

T = TypeVar("T")

POLL_SECONDS = 0.15
_END = object()
_starting = threading.Lock()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = uvloop.new_event_loop()
    threading.Thread(target=loop.run_forever, name="model-calls", daemon=True).start()
    return loop


def iterate(source: AsyncIterator[T], stop: threading.Event) -> Iterator[T]:
    """Drain `source` on the shared event loop and yield its items here, where slow work holds up no other call."""
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()

    async def drain() -> None:
        try:
            async for item in source:
                inbox.put(item)
        except Exception as error:
            inbox.put(error)
        finally:
            inbox.put(_END)

    with _starting:
        draining = asyncio.run_coroutine_threadsafe(drain(), _loop())
    try:
        while (item := _next(inbox, stop)) is not _END:
            yield item
    finally:
        draining.cancel()


def call(blocking: Callable[[], T], stop: threading.Event) -> T:
    """Run `blocking` in a thread of its own, which is left to finish alone after a stop."""
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def run() -> None:
        try:
            inbox.put(blocking())
        except Exception as error:
            inbox.put(error)

    threading.Thread(target=run, daemon=True).start()
    return _next(inbox, stop)


def pause(seconds: float, stop: threading.Event) -> None:
    if stop.wait(seconds):
        raise Stopped("The model call was stopped.")


def _next(inbox: queue.SimpleQueue[Any], stop: threading.Event) -> Any:
    while not stop.is_set():
        try:
            item = inbox.get(timeout=POLL_SECONDS)
        except queue.Empty:
            continue
        if isinstance(item, Exception):
            raise item
        return item
    raise Stopped("The model call was stopped.")
