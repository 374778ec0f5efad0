"""Starting a benchmark's processes, and reading what they use."""

import asyncio
import os
import signal
import socket
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks.load import require, until

ROOT = Path(__file__).resolve().parent.parent
# Nothing else is inherited, so no key, proxy or JARVIS_* setting of the caller's reaches a runtime.
ENVIRONMENT = {
    **{name: os.environ[name] for name in ("PATH", "HOME", "LANG", "TMPDIR") if name in os.environ},
    "PYTHONPATH": str(ROOT),
    "DO_NOT_TRACK": "1",
    "OTEL_SDK_DISABLED": "true",
    "LANGSMITH_TRACING": "false",
    "TEMPORAL_VERSION_CHECK_DISABLED": "1",
}

Command = Sequence[object]
Process = asyncio.subprocess.Process


class Server(NamedTuple):
    url: str
    pid: int


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@asynccontextmanager
async def spawned(command: Command, log: Path, stop: int = signal.SIGKILL, **options: Any) -> AsyncIterator[Process]:
    with log.open("a") as file:
        options = {"env": ENVIRONMENT, "cwd": log.parent, "stdout": file, "stderr": file, **options}
        process = await asyncio.create_subprocess_exec(*map(str, command), start_new_session=True, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.send_signal(stop)
        await process.wait()


@asynccontextmanager
async def serving(command: Command, port: int, log: Path, **options: Any) -> AsyncIterator[Process]:
    async def listening() -> bool:
        require(process.returncode is None, f"{command[0]} ended: {log.read_text()[-500:]}")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    async with spawned(command, log, **options) as process:
        await until(listening, f"{command[0]} to listen")
        yield process


async def output(command: Command, **options: Any) -> str:
    pipe = asyncio.subprocess.PIPE
    options = {"env": ENVIRONMENT, "stdin": asyncio.subprocess.DEVNULL, "stdout": pipe, "stderr": pipe, **options}
    process = await asyncio.create_subprocess_exec(*map(str, command), **options)
    said, complaint = await process.communicate()
    require(not process.returncode, f"{' '.join(map(str, command))} failed: {(said + complaint).decode()[-800:]}")
    return said.decode()


def _total(parts: dict[str, int], reading: Callable[[psutil.Process], float]) -> dict[str, float]:
    """A reading of each named process with its descendants, leaving out those that have a name of their own."""

    def tree(process: psutil.Process) -> float:
        with suppress(psutil.NoSuchProcess):
            return reading(process) + sum(tree(child) for child in process.children() if child.pid not in named)
        return 0

    named = set(parts.values())
    return {name: tree(psutil.Process(pid)) for name, pid in parts.items()}


def cpu_seconds(parts: dict[str, int]) -> dict[str, float]:
    return _total(parts, lambda process: sum(process.cpu_times()[:4]))  # with the children that have ended


def pss_mib(parts: dict[str, int]) -> dict[str, float]:
    return _total(parts, lambda process: process.memory_full_info().pss / 2**20)


class Meter:
    """The CPU used since it was made: by the named processes, by this one, and by the whole machine."""

    def __init__(self, parts: dict[str, int]) -> None:
        self.parts = parts
        self.before = self._read() | {"client": time.process_time()}

    def _read(self) -> dict[str, float]:
        machine = psutil.cpu_times()
        busy = machine.user + machine.nice + machine.system
        return cpu_seconds(self.parts) | {"machine": busy}

    def used(self) -> dict[str, float]:
        now = {"client": time.process_time()} | self._read()  # in this order, the readings' own cost is left out
        return {name: seconds - self.before[name] for name, seconds in now.items()}
