"""The threads on which views run."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
Job = tuple[Callable[[], Any], asyncio.Future[Any]]


class Threads:
    """Work goes to the thread that was busy last, whose memory and database connection are warm.

    The standard pool takes its threads in turn, and passes each result through a second future.
    """

    def __init__(self, most: int) -> None:
        self.unstarted = most
        self.idle: list[SimpleQueue[Job]] = []  # each thread's inbox
        self.backlog: deque[Job] = deque()
        self.lock = threading.Lock()

    def run(self, work: Callable[[], T]) -> asyncio.Future[T]:
        job = work, asyncio.get_running_loop().create_future()
        with self.lock:
            if not self.idle and self.unstarted:
                self._start()
            if self.idle:
                self.idle.pop().put(job)
            else:
                self.backlog.append(job)
        return job[1]

    def _start(self) -> None:
        inbox: SimpleQueue[Job] = SimpleQueue()
        threading.Thread(target=self._serve, args=[inbox], name="view", daemon=True).start()
        self.idle.append(inbox)
        self.unstarted -= 1

    def _serve(self, inbox: SimpleQueue[Job]) -> None:
        while True:
            self._do(*inbox.get(), inbox)

    def _do(self, work: Callable[[], Any], future: asyncio.Future[Any], inbox: SimpleQueue[Job]) -> None:
        result, error = None, None
        try:
            result = None if future.cancelled() else work()
        except BaseException as raised:
            error = raised
        with self.lock:  # before the caller is told, so that its next piece of work finds this thread free
            if self.backlog:
                inbox.put(self.backlog.popleft())
            else:
                self.idle.append(inbox)
        with suppress(RuntimeError):  # the loop has closed
            future.get_loop().call_soon_threadsafe(_settle, future, result, error)


def _settle(future: asyncio.Future[Any], result: Any, error: BaseException | None) -> None:
    if future.cancelled():
        return
    if error:
        future.set_exception(error)
    else:
        future.set_result(result)
