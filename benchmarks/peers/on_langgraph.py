"""LangGraph's functional API: a task for each call, whose result is stored in PostgreSQL."""

from functools import partial

import uvloop
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.func import entrypoint, task
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

from benchmarks.peers import job

ask, act = task(job.ask_model), task(job.add_todo)


@task
async def subtask(run_id: str, step: job.Json, inputs: list[str]) -> str:
    return await job.work(ask, act, run_id, step, inputs)


async def request(run_id: str) -> str:
    return await job.coordinate(ask, run_id, partial(job.dataflow, partial(subtask, run_id)))


async def main() -> None:
    options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    async with AsyncConnectionPool(job.BACKEND, max_size=20, kwargs=options, open=False) as pool:
        saver = AsyncPostgresSaver(pool)
        await saver.setup()
        graph = entrypoint(checkpointer=saver)(request)

        async def run(run_id: str) -> str:
            return await graph.ainvoke(run_id, {"configurable": {"thread_id": run_id}}, durability="sync")

        await job.serve(run)


if __name__ == "__main__":
    uvloop.run(main())
