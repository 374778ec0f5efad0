"""The measures that every runtime takes."""

from dataclasses import replace
from statistics import median
from typing import Any

from benchmarks.runtimes.base import Metered, Runtime
from benchmarks.workloads import FAN4, UNEVEN

Figures = dict[str, Any]
IN_FLIGHT = 32


def _cost(load: Metered) -> Figures:
    by_process = {name: 1000 * seconds / len(load.runs) for name, seconds in load.cpu.items()}
    return {"cpu_ms": sum(by_process.values()), "cpu_ms_by_process": by_process, "foreign_cores": load.foreign_cores}


async def fan4(runtime: Runtime, quick: bool) -> Figures:
    """Latency alone, then runs/s with 32 in flight, against a model that answers at once."""
    await runtime.checked(FAN4, lanes=8 if quick else IN_FLIGHT)
    alone = await runtime.checked(FAN4, each=10 if quick else 40)
    busy = await runtime.checked(FAN4, lanes=IN_FLIGHT, seconds=2 if quick else 10)
    return {"latency_ms": 1000 * median(alone.runs.values()), "runs_per_s": len(busy.runs) / busy.wall, **_cost(busy)}


async def burst(runtime: Runtime, quick: bool) -> Figures:
    """200 runs at once, at 0.5 s a model call."""
    load = await runtime.checked(replace(FAN4, seconds=0.5), lanes=40 if quick else 200)
    return {"runs": len(load.runs), "seconds": load.wall, **_cost(load)}


async def uneven(runtime: Runtime, quick: bool) -> Figures:
    """Uneven graphs: a run's time over its critical path."""
    ratios = {}
    for name, workload in UNEVEN.items():
        load = await runtime.checked(workload, each=1 if quick else 2)
        ratios[name] = median(load.runs.values()) / workload.critical_path
    return {"worst_ratio": max(ratios.values()), "ratios": ratios}
