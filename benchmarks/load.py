"""Keeping a number of runs in flight. The peers' processes use this too, so it needs only the standard library."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass


class Broken(Exception):
    """A runtime gave a wrong result, so its figure must not count."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise Broken(fault)


class Stopwatch:
    def __enter__(self) -> "Stopwatch":
        self._start = time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds = time.perf_counter() - self._start


@dataclass
class Load:
    wall: float
    runs: dict[str, float]  # the seconds that each took, by its id


async def drive(run: Callable[[], Awaitable[str]], lanes: int, each: int, seconds: float) -> Load:
    """Each lane makes `each` runs in turn, and then goes on until `seconds` have passed."""
    start, runs = time.perf_counter(), {}

    async def lane() -> None:
        made = 0
        while (began := time.perf_counter()) - start < seconds or made < each:
            run_id = await run()
            runs[run_id] = time.perf_counter() - began
            made += 1

    await asyncio.gather(*(lane() for _ in range(lanes)))
    return Load(time.perf_counter() - start, runs)


async def until(condition: Callable[[], Awaitable[object]], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not await condition():
        require(time.monotonic() < deadline, f"Gave up on {what} after {seconds:.0f} s.")
        await asyncio.sleep(0.05)
