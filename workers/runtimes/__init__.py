"""What carries out a run: Jarvis's own executor, or another agent behind the same interface."""

from importlib import import_module
from typing import Protocol

from jarvis_project import config
from orchestration.rules.states import Runtime
from workers.claims import Claim

MODULES: dict[str, str] = {Runtime.JARVIS: "workers.executor", Runtime.HERMES: "workers.runtimes.hermes"}


class Implementation(Protocol):
    def execute(self, claim: Claim) -> None:
        """Go on from the task's stored state, and return once it has ended, parked or been given back."""


def execute(claim: Claim) -> None:
    implementation: Implementation = import_module(MODULES[claim.task.run.runtime])
    implementation.execute(claim)


def tend() -> None:
    """Hermes works on when no worker holds its task, so the tick looks in on it."""
    if config.current().hermes_url:
        import_module(MODULES[Runtime.HERMES]).tend()
