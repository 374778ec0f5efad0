"""One change to one run: a transaction that holds the run's row, numbers its events, and sends its jobs on commit.

Whatever belongs to a run is written under that lock, so an action may read, decide and write in plain Python.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.db import InterfaceError, OperationalError, connection, models, transaction
from django.utils import timezone

from orchestration import events, jobs
from orchestration.models import Agent, Approval, Event, Run, Task
from orchestration.rules.states import ACTIVE, PHASES, UNFINISHED, RunStatus, live_status

PATIENCE_SECONDS = 60


class LeaseLost(Exception):
    """The task was cancelled or given to another worker. Its old holder may write nothing."""


def insert(rows: Sequence[models.Model]) -> None:
    if rows:
        type(rows[0])._default_manager.bulk_create(rows)


def update(row: models.Model, **fields: Any) -> None:
    """Set these fields, on the object and in the database."""
    type(row)._default_manager.filter(pk=row.pk).update(**fields)
    for name, value in fields.items():
        setattr(row, name, value)


def _columns(row: models.Model) -> dict[str, Any]:
    return {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}


class Change:
    """Assign to `run`'s fields freely: they are stored at the end."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.now = timezone.now()
        self.held: Task | None = None
        self._stored = _columns(run)
        self._events: list[Event] = []

    def emit(self, type: str, about: Task | Agent | None = None, /, **data: Any) -> None:
        self.run.last_seq += 1
        event = Event(run_id=self.run.id, seq=self.run.last_seq, type=type, at=self.now, data=data)
        if isinstance(about, Task):
            event.task_id, event.agent_id = about.id, about.agent_id
        elif about:
            event.agent_id = about.id
        self._events.append(event)

    def checkpoint(self, name: str) -> None:
        self.emit("checkpoint", name=name, phase=PHASES[name])

    def on_commit(self, job: Callable[..., None], *arguments: Any) -> None:
        transaction.on_commit(partial(job, *arguments))

    def send(self, task: Task) -> None:
        self.on_commit(jobs.send, task)

    def set_clock(self, ticking: bool) -> None:
        run = self.run
        if ticking and run.deadline is None:
            run.deadline = self.now + timedelta(seconds=run.seconds_left)
        elif not ticking and run.deadline is not None:
            run.seconds_left, run.deadline = (run.deadline - self.now).total_seconds(), None

    def _review_hold(self) -> None:
        """While a person is needed, the status and the clock follow from the tasks."""
        run = self.run
        approvals = run.approvals.filter(status=Approval.Status.PENDING).exists()
        paused = run.tasks.filter(interrupted=True, status__in=UNFINISHED).exists()
        working = run.tasks.filter(status__in=ACTIVE, interrupted=False).exists()
        status = live_status(interrupted=run.interrupted, approvals=approvals, paused_agents=paused, working=working)
        if status != run.status:
            run.status = status
            self.emit("run.status", status=status)
        run.on_hold = run.interrupted or approvals or paused
        self.set_clock(ticking=working or status == RunStatus.RUNNING)

    def _store(self) -> None:
        if self.run.on_hold and not self.run.ended:
            self._review_hold()
        if changed := {name: value for name, value in _columns(self.run).items() if value != self._stored[name]}:
            update(self.run, **changed)
        if self._events:
            insert(self._events)
            self.on_commit(events.announce, self.run.id, self.run.status)


_current: ContextVar[Change | None] = ContextVar("change", default=None)


@contextmanager
def change(run_id: UUID) -> Iterator[Change]:
    """Change a run. Inside another change of the same run, this joins it."""
    if (outer := _current.get()) and outer.run.id == run_id:
        yield outer
        return
    with transaction.atomic(savepoint=False):
        # SQLite drops FOR UPDATE, but there the transaction began by taking the one write lock.
        opened = Change(Run.objects.select_for_update().get(pk=run_id))
        token = _current.set(opened)
        try:
            yield opened
            opened._store()
        finally:
            _current.reset(token)


@contextmanager
def holding(task: Task) -> Iterator[Change]:
    """A change made by the worker that claimed `task`, which is brought up to date. A stale claim is refused."""
    with change(task.run_id) as c:
        if c.held is not task:
            stored = Task.objects.get(pk=task.pk)
            if stored.lease != task.lease or not stored.running:
                raise LeaseLost
            vars(task).update(_columns(stored))
            c.held = task
        yield c


def persist(action: Callable[[], None]) -> None:
    """Store something that was paid for, or that cannot be done again, waiting out a restart of the database."""
    give_up = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return action()
        except (OperationalError, InterfaceError):
            if time.monotonic() > give_up:
                raise
            connection.close()
            time.sleep(0.25)
