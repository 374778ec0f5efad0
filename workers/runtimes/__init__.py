"""Other agents that can carry out a run in place of Jarvis's own."""

from importlib import import_module
from typing import Protocol

from jarvis_project import config
from orchestration.models import Task
from orchestration.rules.states import Runtime
from workers.claims import Claim

MODULES: dict[str, str] = {Runtime.HERMES: "workers.runtimes.hermes"}


class Implementation(Protocol):
    def execute(self, claim: Claim, task: Task) -> None:
        """On a thread, go on from the task's stored state until it ends or parks, or the claim must be let go."""


def execute(claim: Claim, task: Task) -> None:
    implementation: Implementation = import_module(MODULES[task.run.runtime])
    implementation.execute(claim, task)


def tend() -> None:
    """Hermes works on when no worker holds its task, so the tick looks in on it."""
    if config.current().hermes_url:
        import_module(MODULES[Runtime.HERMES]).tend()
