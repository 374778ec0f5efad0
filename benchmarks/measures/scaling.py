"""What more workers ask of one PostgreSQL server."""

import asyncio

from benchmarks.measures.speed import IN_FLIGHT, Figures
from benchmarks.runtimes.jarvis import Jarvis
from benchmarks.workloads import FAN4

REPORTING_SECONDS = 11  # a connection that has gone idle reports its statistics up to 10 s late


async def scale(jarvis: Jarvis, quick: bool) -> Figures:
    """fan4 with one, two and four workers: runs a second, and the database's time a run."""
    figures = {}
    for workers in 1, 2, 4:
        while jarvis.workers < workers:
            await jarvis.add_worker()
        figures[str(workers)] = await _under_load(jarvis, 2 if quick else 10)
    return figures


async def _under_load(jarvis: Jarvis, seconds: float) -> Figures:
    busy_before = _busy_ms(jarvis)
    warming = await jarvis.checked(FAN4, lanes=jarvis.workers * 8)
    load = await jarvis.checked(FAN4, lanes=jarvis.workers * IN_FLIGHT, seconds=seconds)
    await asyncio.sleep(REPORTING_SECONDS)
    workers_cpu = sum(used for name, used in load.cpu.items() if name.startswith("worker"))
    return {
        "runs_per_s": len(load.runs) / load.wall,
        "worker_cpu_ms": 1000 * workers_cpu / len(load.runs),
        "database_cpu_ms": 1000 * load.cpu["database"] / len(load.runs),
        "database_busy_ms": (_busy_ms(jarvis) - busy_before) / (len(warming.runs) + len(load.runs)),
        "workers_per_core": workers_cpu / load.cpu["database"],
        "foreign_cores": load.foreign_cores,
    }


def _busy_ms(jarvis: Jarvis) -> float:
    return jarvis.rows("SELECT active_time FROM pg_stat_database WHERE datname = current_database()")[0][0]
