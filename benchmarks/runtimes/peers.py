"""Installing the peers, starting one with its database or server, and driving its worker."""

import asyncio
import json
import sys
import tomllib
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import rattler

from benchmarks import postgres
from benchmarks.load import Load, require
from benchmarks.model import Model
from benchmarks.processes import ENVIRONMENT, ROOT, Process, Server, free_port, output, serving, spawned
from benchmarks.runtimes.base import Runtime

INSTALLED = ROOT / ".peers"
PYTHON, TEMPORAL = INSTALLED / "python/bin/python", INSTALLED / "temporal/bin/temporal"
TEMPORAL_SETTINGS = [
    "frontend.enableServerVersionCheck=false",
    "history.transferProcessorMaxPollRPS=10000",  # by default it looks for work 20 times a second
]


def requirements() -> list[str]:
    return tomllib.loads((ROOT / "pyproject.toml").read_text())["dependency-groups"]["peers"]


async def install() -> None:
    """Apart from Jarvis's environment, so that neither side's pins bend the other's."""
    stamp, wanted = INSTALLED / "requirements", "\n".join(requirements())
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing the peers into {INSTALLED}", file=sys.stderr)
    await output([sys.executable, "-m", "venv", "--clear", PYTHON.parents[1]], env=None)
    await output([PYTHON, "-m", "pip", "install", *requirements()], env=None)
    records = await rattler.solve(["conda-forge"], ["temporalio-cli"], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, TEMPORAL.parents[1], show_progress=False)
    stamp.write_text(wanted)


@dataclass
class Peer(Runtime):
    name: str
    backend: Server
    stack: AsyncExitStack
    worker: Process = field(init=False)

    async def start_worker(self, *arguments: str) -> None:
        """Commands go to the newest worker."""
        told = {"PEER_MODEL_URL": self.model.url, "PEER_BACKEND": self.backend.url, "PEER_EFFECTS": "effects"}
        command, pipe = [PYTHON, "-m", f"benchmarks.peers.on_{self.name}", *arguments], asyncio.subprocess.PIPE
        options: dict[str, Any] = {"env": ENVIRONMENT | told, "stdin": pipe, "stdout": pipe, "limit": 2**24}
        self.worker = await self.stack.enter_async_context(spawned(command, self.folder / "worker.log", **options))
        await self._reply()

    async def _reply(self) -> Any:
        assert self.worker.stdout
        line = await self.worker.stdout.readline()
        require(line, f"The worker ended: {(self.folder / 'worker.log').read_text()[-1500:]}")
        return json.loads(line)

    async def _command(self, *words: object) -> Any:
        assert self.worker.stdin
        self.worker.stdin.write(f"{json.dumps(words)}\n".encode())
        return await self._reply()

    async def load(self, lanes: int, each: int, seconds: float) -> Load:
        return Load(**await self._command("load", lanes, each, seconds))

    async def parts(self) -> dict[str, int]:
        return {"worker": self.worker.pid, "database": self.backend.pid}

    def effects(self) -> Counter[str]:
        return Counter((self.folder / "effects").read_text().split())

    async def submit(self) -> str:
        self.worker.kill()
        await self.start_worker("failover")
        return await self._command("submit")

    async def add_worker(self) -> None:
        await self.start_worker("failover")

    async def finish(self, run_id: str) -> None:
        await self._command("finish", run_id)


@asynccontextmanager
async def _temporal(folder: Path) -> AsyncIterator[Server]:
    port = free_port()
    command = [TEMPORAL, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port]
    command += ["--db-filename", folder / "temporal.db", "--log-level", "error"]
    command += [word for setting in TEMPORAL_SETTINGS for word in ("--dynamic-config-value", setting)]
    async with serving(command, port, folder / "temporal.log") as process:
        await asyncio.sleep(1)  # it listens before its default namespace exists
        yield Server(f"127.0.0.1:{port}", process.pid)


@asynccontextmanager
async def started(name: str, model: Model, folder: Path) -> AsyncIterator[Peer]:
    async with _temporal(folder) if name == "temporal" else postgres.started() as backend, AsyncExitStack() as stack:
        peer = Peer(model, folder, name, backend, stack)
        await peer.start_worker()
        yield peer
