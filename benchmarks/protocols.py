"""What `/v1` adds before a first token, and what a scrape costs: `python -m benchmarks.protocols [STORED_RUNS]`."""

import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from typing import Any

from tests.support.scripted import ScriptedModel, call, chunk
from tests.support.stage import DONE, Stage, plan, task

ORIGINALS, PLANNED, TRIES = 10, 2, 40


def answer(_: object) -> Iterator[dict[str, Any]]:
    """The model begins at once, and then takes a moment to finish, as a real one does."""
    yield chunk("FIRST ")
    time.sleep(0.1)
    yield chunk("and last.", finish="stop")


def first_token(jarvis: Any, path: str, **body: Any) -> float:
    began = time.perf_counter()
    with jarvis.http.stream("POST", path, json=body) as reply:
        return 1000 * min(time.perf_counter() - began for line in reply.iter_lines() if "FIRST" in line)


def first_tokens(jarvis: Any) -> dict[str, float]:
    """The ways in take turns, so that a busy moment weighs on them alike."""
    jarvis.cast(root=answer)
    times = defaultdict(list)
    for number in range(TRIES):
        times["Jarvis's own API"].append(first_token(jarvis, "/api/conversations/chat/stream", message="Hi"))
        for exchanges in (0, 10, 100):
            messages = [{"role": role, "content": "Some words. " * 40} for role in ("user", "assistant") * exchanges]
            messages.append({"role": "user", "content": f"Hi {number}"})
            taken = first_token(jarvis, "/v1/chat/completions", model="jarvis", stream=True, messages=messages)
            times[f"/v1 after {exchanges} exchanges"].append(taken)
    return {name: median(each) for name, each in times.items()}


def scrape(jarvis: Any) -> float:
    began = time.perf_counter()
    jarvis.http.get("/metrics", timeout=600).raise_for_status()
    return 1000 * (time.perf_counter() - began)


def fill(jarvis: Any, size: int) -> None:
    for number in range(ORIGINALS):
        first = plan(*map(task, "abcd")) if number < PLANNED else call("add_todo", title=f"Number {number}")
        jarvis.cast(root=[first, DONE])
        jarvis.run()
    seed = [sys.executable, "-m", "benchmarks.seed", "clone", "1", str(size // ORIGINALS - 1)]
    subprocess.run(seed, env=jarvis.env | {"DJANGO_SETTINGS_MODULE": "jarvis_project.settings"}, check=True)


def main(size: int = 100_000) -> None:
    with ScriptedModel() as model, Stage(model) as jarvis:
        fill(jarvis, size)
        print(f"First scrape of {size:,} runs: {scrape(jarvis):.0f} ms")
        print(f"Later scrapes: {median(scrape(jarvis) for _ in range(TRIES)):.0f} ms")
        for name, milliseconds in first_tokens(jarvis).items():
            print(f"First token, {name}: {milliseconds:.1f} ms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
