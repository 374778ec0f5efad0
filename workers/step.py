"""What one step has to work with."""

from dataclasses import dataclass

from orchestration.actions.change import Change
from orchestration.models import Task
from orchestration.store import rows
from workers.claims import Claim, Preparation
from workers.prompt.builder import Prompt
from workers.transcript import Transcript


@dataclass(frozen=True)
class Step:
    claim: Claim
    change: Change
    task: Task

    @property
    def prepared(self) -> Preparation:
        assert self.claim.prepared
        return self.claim.prepared

    @property
    def transcript(self) -> Transcript:
        return Transcript(self.task)

    @property
    def prompt(self) -> Prompt:
        if self.claim.prompt is None:
            self.claim.prompt = Prompt(self.task, self.prepared.history, self.prepared.unoffered)
        return self.claim.prompt

    def detached(self) -> Task:
        """The task, for work on another thread. What that writes goes in transactions of its own."""
        task = rows.detached(self.task)
        task.run = rows.detached(self.change.run)
        task.run.user = self.change.run.user
        return task
