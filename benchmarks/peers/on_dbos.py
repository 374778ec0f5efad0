"""DBOS on PostgreSQL: a step for each call, and subtasks as child workflows on a queue."""

from functools import partial
from typing import Any

import uvloop
from dbos import DBOS, SetWorkflowID

from benchmarks.peers import job

POLL_SECONDS = 0.02  # its default of 1 s would be nearly all of a run's latency
QUEUE = "subtasks"

DBOS(config={"name": "peer", "system_database_url": job.BACKEND, "enable_otlp": False, "log_level": "WARNING"})
ask, act = DBOS.step()(job.ask_model), DBOS.step()(job.add_todo)


@DBOS.workflow()
async def subtask(run_id: str, task: job.Json, inputs: list[str]) -> str:
    return await job.work(ask, act, run_id, task, inputs)


async def team(run_id: str, tasks: list[job.Json]) -> list[str]:
    """A workflow must take its steps in a repeatable order, which rules out `job.dataflow`."""
    waiting, results = list(tasks), dict[str, str]()
    running: dict[str, Any] = {}
    while waiting or running:
        for task in [task for task in waiting if results.keys() >= set(task["depends_on"])]:
            waiting.remove(task)
            inputs = [results[key] for key in task["depends_on"]]
            running[task["id"]] = await DBOS.enqueue_workflow_async(QUEUE, subtask, run_id, task, inputs)
        key = await _first_to_end(running) if waiting else next(iter(running))
        results[key] = await running.pop(key).get_result(polling_interval_sec=POLL_SECONDS)
    return list(results.values())


async def _first_to_end(running: dict[str, Any]) -> str:
    first = await DBOS.wait_first_async(list(running.values()), polling_interval_sec=POLL_SECONDS)
    return next(key for key, handle in running.items() if handle.workflow_id == first.workflow_id)


@DBOS.workflow()
async def request(run_id: str) -> str:
    return await job.coordinate(ask, run_id, partial(team, run_id))


async def run(run_id: str) -> str:
    with SetWorkflowID(run_id):
        return await request(run_id)


async def main() -> None:
    DBOS.launch()
    await DBOS.register_queue_async(QUEUE, polling_interval_sec=POLL_SECONDS)
    await job.serve(run)


if __name__ == "__main__":
    uvloop.run(main())
