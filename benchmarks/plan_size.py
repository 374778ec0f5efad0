"""Processor time a task, as a written plan grows: `python -m benchmarks.plan_size [SHAPE ...]`.

It is that of the web and worker processes, and of `jarvis run` drawing its live tree.
"""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx
import psutil

from tests.support.outsider import Outsider
from tests.support.scripted import ScriptedModel, call, say
from tests.support.service import JARVIS, Service

SIZES = (10, 100, 1000)
STEP = {"tool": "read_file", "arguments": {"path": "there"}}
FAILING = {"tool": "read_file", "arguments": {"path": "absent"}}
GOAL = {"role": "analyst", "goal": "Think about this part. " * 20}

# What task i of n does, and which tasks it depends on.
SHAPES: dict[str, Callable[[int, int], tuple[dict[str, Any], Any]]] = {
    "chain": lambda i, n: (STEP, [i - 1] if i else []),
    "fan": lambda i, n: (STEP, range(1, i) if i == n - 1 else [0] if i else []),
    "layers": lambda i, n: (STEP, range(i // 5 * 5 - 5, i // 5 * 5) if i >= 5 else []),
    "head-fails": lambda i, n: (STEP, [i - 1]) if i else (FAILING, []),
    "all-fail": lambda i, n: (FAILING, []),
    "agents": lambda i, n: (GOAL, range(i) if i == n - 1 else []),
    "remote": lambda i, n: (GOAL | {"role": "far"}, []),
    "remote-chain": lambda i, n: (GOAL | {"role": "far"}, [i - 1] if i else []),
}


def measure(service: Service, shape: str, size: int) -> dict[str, Any]:
    tasks = [SHAPES[shape](i, size) for i in range(size)]
    plan = [what | {"id": i, "depends_on": list(needs)} for i, (what, needs) in enumerate(tasks)]
    body = {"goal": "Do it all.", "tasks": plan, "budget": {"max_tokens": 10**7}}
    (service.folder / "plan.yaml").write_text(json.dumps(body))
    server = [psutil.Process(pid) for pid in service.pids("w")]
    began, used, drawn = time.monotonic(), _used(server), sum(os.times()[2:4])
    terminal = service.env | {"TTY_COMPATIBLE": "1", "TERM": "xterm"}
    subprocess.run([JARVIS, "run", "plan.yaml"], cwd=service.folder, env=terminal, capture_output=True)
    return {
        "status": service.get("/api/runs?limit=1")["results"][0]["status"],
        "seconds": round(time.monotonic() - began, 1),
        "server_ms": round((_used(server) - used) / size * 1000, 1),
        "cli_ms": round((sum(os.times()[2:4]) - drawn) / size * 1000, 1),
    }


def _used(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def _serve(agent: Outsider) -> None:
    with suppress(httpx.TransportError, RuntimeError):  # until the service is closed
        while True:
            claim = agent.post("claim?wait=30")
            if claim.status_code == 200:
                agent.finish(claim.json())


def main() -> None:
    verdict, result = call("report_verdict", accept=True, reason="Fine."), say("Here is what I think. " * 20)
    with (
        ScriptedModel(lambda ask: verdict if ask.role == "verifier" else result) as model,
        Service(model.url) as service,
    ):
        (service.folder / "there").touch()
        service.run("Warm up.")
        threading.Thread(target=_serve, args=[Outsider(service, "far")], daemon=True).start()
        for shape in sys.argv[1:] or SHAPES:
            for size in SIZES:
                model.asks.clear()
                figures = measure(service, shape, size)
                longest = max((len(ask.text) for ask in model.asks), default=0)
                print(shape, size, figures | {"longest_prompt": longest}, flush=True)


if __name__ == "__main__":
    main()
