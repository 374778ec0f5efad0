"""A worker with no Celery. The test's own thread runs the steps and the tools, so they see its transaction."""

import asyncio
import queue
from concurrent.futures import Executor, Future
from contextlib import suppress
from unittest.mock import patch

from celery.exceptions import Ignore

from jarvis_project.celery import app
from orchestration import jobs
from processes import event_loop
from workers import (
    batches,
    tasks,  # noqa: F401 (registers the tasks)
    threads,
)


class ThisThread(Executor):
    def __init__(self):
        self.jobs = queue.SimpleQueue()

    def submit(self, function, *arguments):
        self.jobs.put((future := Future(), function, arguments))
        return future

    def serve(self, until):
        until.add_done_callback(lambda _: self.jobs.put(None))
        for future, function, arguments in iter(self.jobs.get, None):
            try:
                future.set_result(function(*arguments))
            except Exception as error:
                future.set_exception(error)
        return until.result()


def on_the_loop(coroutine):
    here = ThisThread()
    with patch.multiple(batches, thread=here, afterwards=here), patch.object(threads, "pool", here):
        return here.serve(asyncio.run_coroutine_threadsafe(coroutine, event_loop.get()))


def carry_out(*ready):
    """Take these tasks, side by side, as far as they can go now."""

    async def one(job):
        with suppress(Ignore):
            await app.tasks[job.name].run(*job.arguments)

    async def together(messages):
        await asyncio.gather(*map(one, messages))

    on_the_loop(together([jobs.message(task, task.run) for task in ready]))
