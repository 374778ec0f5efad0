"""The process's one event loop, on a thread of its own. All tasks and model calls run on it."""

import asyncio
import threading
from collections.abc import Coroutine
from functools import cache
from typing import Any, TypeVar

import uvloop

T = TypeVar("T")

_starting = threading.Lock()


def get() -> asyncio.AbstractEventLoop:
    with _starting:
        return _started()


@cache
def _started() -> asyncio.AbstractEventLoop:
    loop = uvloop.new_event_loop()
    threading.Thread(target=loop.run_forever, name="event-loop", daemon=True).start()
    return loop


def run(work: Coroutine[Any, Any, T]) -> T:
    """Wait for a coroutine from any other thread."""
    return asyncio.run_coroutine_threadsafe(work, get()).result()
