"""The tasks that this process holds, each with the means to stop it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from uuid import UUID, uuid4

from django.utils.functional import cached_property

from orchestration.actions import steps
from orchestration.models import Task
from tools import registry
from workers import llm, notes
from workers.notes import Notes
from workers.prompt import Prompt
from workers.transcript import Transcript

WORKER_ID = uuid4()
draining = threading.Event()  # the process is shutting down: finish the step in hand, and let go


@dataclass(eq=False)
class Claim:
    """Python 3.11's `cached_property` has one lock for all instances, which deadlocks with a full connection pool."""

    task: Task
    stop: threading.Event = field(default_factory=threading.Event)
    notes: Notes = field(default_factory=Notes)
    tried: dict[str, llm.Tries] = field(default_factory=dict)  # for the model call that is being paid for again

    @cached_property
    def transcript(self) -> Transcript:
        return Transcript(self.task)

    @cached_property
    def prompt(self) -> Prompt:
        return Prompt(self.task)

    def prepare(self) -> None:
        """Gather what a prompt is made from. That reads files, which must not happen in a transaction."""
        self.prompt.room()
        if self.task.is_root and not self.task.turn_count and not self.task.run.chore:
            self.notes = notes.about(self.task.run)

    def forget(self) -> None:
        """A transaction failed, so what is in memory may not be what is stored."""
        vars(self).pop("transcript", None)

    def may_go_on(self) -> bool:
        """False once the task has parked or ended. If it was told to stop, this is where it lets go."""
        if self.task.running and (self.stop.is_set() or draining.is_set()):
            steps.give_back(self.task)
        return self.task.running


held: dict[tuple[UUID, int], Claim] = {}  # by task and lease


@contextmanager
def take(found: Task) -> Iterator[Claim | None]:
    task = steps.claim(found, WORKER_ID, hook_events=bool(registry.loaded().hooked("on_event")))
    if task is None:
        yield None
        return
    key = task.id, task.lease
    held[key] = Claim(task)
    try:
        yield held[key]
    finally:
        del held[key]


def drain(grace: float) -> None:
    """Give the steps in hand so many seconds to finish, and then stop them."""
    draining.set()
    for seconds in grace, 1:
        deadline = time.monotonic() + seconds
        while held and time.monotonic() < deadline:
            time.sleep(0.02)
        for claim in held.copy().values():
            claim.stop.set()
