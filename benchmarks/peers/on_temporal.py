"""Temporal: a workflow for each run, and an activity for each call.

With the argument `failover` it is tuned to get over a worker's death. Under load those timeouts would fire on a live
worker, so the other measures go without them.
"""

import asyncio
import sys
import uuid
from datetime import timedelta
from functools import partial

import uvloop
from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.common import RetryPolicy
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from benchmarks.load import require
from benchmarks.peers import job
from benchmarks.workloads import ANSWER

FAILOVER = "failover" in sys.argv
QUEUE = "runs"
SILENCE = timedelta(seconds=3)  # the same as Jarvis's lease
OPTIONS: job.Json = {
    "start_to_close_timeout": timedelta(minutes=2),
    "heartbeat_timeout": SILENCE if FAILOVER else None,
    "retry_policy": RetryPolicy(initial_interval=timedelta(seconds=0.1)),
}


@activity.defn
async def ask_model(caller: job.Who, messages: list[job.Json]) -> job.Json:
    call = asyncio.create_task(job.ask_model(caller, messages))
    while FAILOVER and not (await asyncio.wait([call], timeout=1))[0]:
        activity.heartbeat()
    return await call


add_todo = activity.defn(job.add_todo)


@workflow.defn
class Request:
    @workflow.run
    async def run(self, run_id: str) -> str:
        async def ask(caller: job.Who, messages: list[job.Json]) -> job.Json:
            return await workflow.execute_activity(ask_model, args=[caller, messages], **OPTIONS)

        async def act(title: str) -> str:
            return await workflow.execute_activity(add_todo, title, **OPTIONS)

        return await job.coordinate(ask, run_id, partial(job.dataflow, partial(job.work, ask, act, run_id)))


async def main() -> None:
    client = await Client.connect(job.BACKEND)

    async def run(run_id: str) -> str:
        return await client.execute_workflow(Request.run, run_id, id=run_id, task_queue=QUEUE)

    async def submit() -> str:
        run_id = uuid.uuid4().hex
        await client.start_workflow(Request.run, run_id, id=run_id, task_queue=QUEUE, task_timeout=SILENCE)
        return run_id

    async def finish(run_id: str) -> None:
        require(await client.get_workflow_handle(run_id).result() == ANSWER, f"Run {run_id} gave the wrong answer.")

    async with Worker(
        client,
        task_queue=QUEUE,
        workflows=[Request],
        activities=[ask_model, add_todo],
        workflow_runner=UnsandboxedWorkflowRunner(),  # the sandbox costs CPU for every run
        max_concurrent_activities=1000,  # a burst has 800 calls in flight
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=1 if FAILOVER else 10),
    ):
        await job.serve(run, submit=submit, finish=finish)


if __name__ == "__main__":
    uvloop.run(main())
