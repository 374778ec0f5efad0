"""What a measure needs of a runtime, and the checked load that most measures are made of."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from benchmarks.load import Load, require
from benchmarks.model import Model
from benchmarks.processes import Meter
from benchmarks.workloads import CALLS, EFFECTS, Workload


@dataclass
class Metered(Load):
    cpu: dict[str, float]  # seconds, by process; the model is left out
    foreign_cores: float  # used meanwhile by whatever else is on the machine


@dataclass
class Runtime(ABC):
    model: Model
    folder: Path

    @abstractmethod
    async def load(self, lanes: int, each: int, seconds: float) -> Load:
        """Drive runs to their end. Raises Broken unless each gave the model's answer."""

    @abstractmethod
    async def parts(self) -> dict[str, int]:
        """Its processes' ids by name, the database's among them."""

    @abstractmethod
    def effects(self) -> Counter[str]:
        """How many items each run has added to the list, read from where they are stored."""

    @abstractmethod
    async def submit(self) -> str:
        """Start a run that is to outlive its worker, and return its id."""

    @abstractmethod
    async def add_worker(self) -> None:
        """Return once it is ready for work."""

    @abstractmethod
    async def finish(self, run_id: str) -> None:
        """Wait for the run to end. Raises Broken unless it gave the model's answer."""

    async def checked(self, workload: Workload, lanes: int = 1, each: int = 1, seconds: float = 0) -> Metered:
        await self.model.play(workload)
        meter = Meter(await self.parts() | {"model": self.model.pid})
        load = await self.load(lanes, each, seconds)
        cpu = meter.used()
        foreign = cpu.pop("machine") - sum(cpu.values())
        del cpu["model"]
        require_each(await self.model.calls(), load.runs, CALLS, "model calls")
        require_each(self.effects(), load.runs, EFFECTS, "effects")
        return Metered(load.wall, load.runs, cpu, max(foreign, 0) / load.wall)


def require_each(counts: Counter[str], runs: Collection[str], wanted: int, what: str) -> None:
    for run in runs:
        require(counts[run] == wanted, f"Run {run} made {counts[run]} {what}, not {wanted}.")
