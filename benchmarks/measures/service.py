"""What Jarvis costs as an assistant that is always on."""

import asyncio
import json
import os
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from statistics import median

from benchmarks.load import Stopwatch, require
from benchmarks.measures.speed import Figures
from benchmarks.processes import Meter, pss_mib
from benchmarks.runtimes.base import require_each
from benchmarks.runtimes.jarvis import Jarvis, read_until
from benchmarks.workloads import ANSWER, CHAT, FAN4


async def chat(jarvis: Jarvis, quick: bool) -> Figures:
    """A plain "Hello": its model calls, their bytes, and the time to the first token from an instant model."""
    await jarvis.model.play(replace(CHAT, record=True))
    waits = dict([await _first_token(jarvis) for _ in range(5 if quick else 40)])
    require_each(await jarvis.model.calls(), waits, 1, "model calls")
    size = max(request["bytes"] for request in await jarvis.model.requests())
    return {"bytes": size, "first_token_ms": 1000 * median(waits.values())}


async def _first_token(jarvis: Jarvis) -> tuple[str, float]:
    with Stopwatch() as watch:
        reply = await jarvis.http.post("/api/conversations/chat/stream", json={"message": "Hello"})
        await read_until(reply, "agent.stream")
    run = await read_until(reply, "run.finished")
    await reply.read()
    require(run["answer"] == ANSWER, f"A chat gave {run['answer']!r}. {run['error']}")
    return run["id"], watch.seconds


async def prompts(jarvis: Jarvis, quick: bool) -> Figures:
    """The share of the bytes of a task's later calls that repeat the start of its previous call."""
    await jarvis.checked(replace(FAN4, record=True))
    by_task = defaultdict(list)
    for request in await jarvis.model.requests():
        parts = [request["body"].get("tools"), *request["body"]["messages"]]  # the order in which providers cache
        by_task[request["task"]].append("".join(map(json.dumps, parts)))
    pairs = {task: list(pairwise(calls)) for task, calls in by_task.items() if len(calls) > 1}
    shares = {task: _repeated(some) for task, some in pairs.items()}
    return {"repeated_percent": _repeated([pair for some in pairs.values() for pair in some]), "by_task": shares}


def _repeated(pairs: list[tuple[str, str]]) -> float:
    shared = sum(len(os.path.commonprefix(pair)) for pair in pairs)  # noqa: RUF071 (these are texts, not paths)
    return 100 * shared / sum(len(later) for _, later in pairs)


async def rest(jarvis: Jarvis, quick: bool) -> Figures:
    """Memory (PSS) and CPU of all processes, after a few runs and with nothing to do."""
    await asyncio.sleep(2)
    cpu = await idle_cpu_percent(jarvis, 4 if quick else 20)
    memory = pss_mib(await jarvis.parts())
    return {"pss_mib": sum(memory.values()), "pss_mib_by_process": memory, "cpu_percent": cpu}


async def idle_cpu_percent(jarvis: Jarvis, seconds: float) -> float:
    await jarvis.model.play(CHAT)
    meter = Meter(await jarvis.parts())
    await asyncio.sleep(seconds)
    used = meter.used()
    require(not await jarvis.model.calls(), "The model was called while there was nothing to do.")
    return 100 * sum(used[name] for name in meter.parts) / seconds


async def cli(jarvis: Jarvis, quick: bool) -> Figures:
    """Whole commands on a running service, with an instant model."""
    await jarvis.model.play(CHAT)
    commands = {"help": (["--help"], "Usage"), "status": (["status"], "is running"), "ask": (["ask", "Hi"], "All done")}
    times = defaultdict(list)
    for name, (words, expected) in list(commands.items()) * (2 if quick else 7):
        with Stopwatch() as watch:
            said = await jarvis.cli(*words)
        require(expected in said, f"`jarvis {name}` printed {said!r}.")
        times[name].append(watch.seconds)
    return {f"{name}_seconds": median(seconds) for name, seconds in times.items()}
