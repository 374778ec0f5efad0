"""What `/v1` adds before a first token, and what a scrape costs: `python -m benchmarks.protocols [STORED_RUNS]`."""

import subprocess
import sys
import time
from collections.abc import Callable
from statistics import median
from typing import Any

from tests.live.pipeline.stage import DONE, Stage, plan, task
from tests.support.scripted import ScriptedModel, call, chunk

ORIGINALS, PLANNED, TRIES = 10, 2, 40


def first_token(jarvis: Any, path: str, body: Callable[[int], dict[str, Any]]) -> float:
    """The model answers at once, and then takes a moment to finish, as a real one does."""

    def script(_: object) -> Any:
        yield chunk("FIRST ")
        time.sleep(0.1)
        yield chunk("and last.", finish="stop")

    jarvis.cast(root=script)
    times = []
    for number in range(TRIES):
        asked, began = body(number), time.perf_counter()
        with jarvis.http.stream("POST", path, json=asked) as reply:
            times += [time.perf_counter() - began for line in reply.iter_lines() if "FIRST" in line][:1]
    return 1000 * median(times)


def chat(exchanges: int) -> Callable[[int], dict[str, Any]]:
    history = [{"role": role, "content": "Some words. " * 40} for role in ("user", "assistant") * exchanges]
    return lambda n: {"model": "jarvis", "stream": True, "messages": [*history, {"role": "user", "content": f"Hi {n}"}]}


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
        own = first_token(jarvis, "/api/conversations/chat/stream", lambda n: {"message": f"Hi {n}"})
        print(f"First token, Jarvis's own API: {own:.1f} ms")
        for exchanges in (0, 10, 100):
            taken = first_token(jarvis, "/v1/chat/completions", chat(exchanges))
            print(f"First token, /v1 after {exchanges} exchanges: {taken:.1f} ms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
