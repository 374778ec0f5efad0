"""Starting the mock model, telling it what to play, and asking what it saw."""

import sys
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import aiohttp

from benchmarks.processes import free_port, serving
from benchmarks.workloads import Workload


@dataclass
class Model:
    url: str
    pid: int
    http: aiohttp.ClientSession

    async def play(self, workload: Workload) -> None:
        """This also forgets the calls so far."""
        (await self.http.post("/play", json=asdict(workload))).release()

    async def calls(self) -> Counter[str]:
        """How many each run has made."""
        return Counter((await self._seen())["calls"])

    async def stalled(self) -> int:
        """How many calls are open and waiting for `release`."""
        return (await self._seen())["stalled"]

    async def release(self) -> None:
        (await self.http.post("/release")).release()

    async def requests(self) -> list[dict[str, Any]]:
        return (await self._seen())["requests"]

    async def _seen(self) -> dict[str, Any]:
        return await (await self.http.get("/seen")).json()


@asynccontextmanager
async def started(folder: Path) -> AsyncIterator[Model]:
    port = free_port()
    command, url = [sys.executable, "-m", "benchmarks.model_server", port], f"http://127.0.0.1:{port}"
    async with (
        serving(command, port, folder / "model.log") as process,
        aiohttp.ClientSession(url, raise_for_status=True) as http,
    ):
        yield Model(f"{url}/v1", process.pid, http)
