"""One change to one run: a transaction that holds the run's row, numbers its events, and sends its jobs on commit.

Whatever belongs to a run is written under that lock, so an action may read, decide and write in plain Python.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar
from uuid import UUID

from django.db import InterfaceError, InternalError, OperationalError, connection, transaction
from django.db.models import F, Min
from django.db.models.functions import Now
from django.utils import timezone

from orchestration import events, jobs, rows
from orchestration.models import Agent, Approval, Event, Run, Task, Worker
from orchestration.rows import prepared, update
from orchestration.rules.states import ACTIVE, PHASES, UNFINISHED, RunStatus, live_status

log = logging.getLogger(__name__)

T = TypeVar("T")

LEASE = timedelta(seconds=3)  # of silence, after which a worker may be taken for dead
# InternalError is how PostgreSQL ends a transaction whose process was frozen, and how a demoted server refuses a write.
DATABASE_AWAY = (OperationalError, InterfaceError, InternalError)

_RUN_COLUMNS = [field.attname for field in Run._meta.concrete_fields]
_locked = prepared(lambda pk: Run.objects.select_for_update(no_key=True).filter(pk=pk))


class LeaseLost(Exception):
    """The task was cancelled or given to another worker. Its old holder may write nothing."""


def downtime() -> timedelta:
    """How long no worker has been working: the machine slept, or the services were down. That is not the runs' time.

    The first heartbeat afterwards moves every deadline by this much, and it is zero again.
    """
    silence = Worker.objects.aggregate(least=Min(Now() - F("seen_at")))["least"]
    return silence if silence and silence > LEASE else timedelta()


class Change:
    """Assign to `run`'s fields freely: they are stored at the end."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.now = timezone.now()
        self.held: Task | None = None
        self._stored = vars(run).copy()
        self._events: list[dict[str, Any]] = []

    def emit(self, type: str, about: Task | Agent | None = None, /, **data: Any) -> None:
        if self._stored["status"] in Run.ENDED:
            return  # readers rely on `run.finished` being the last event
        self.run.last_seq += 1
        task_id, agent_id = (about.id, about.agent_id) if isinstance(about, Task) else (None, about and about.id)
        place = {"run_id": self.run.id, "seq": self.run.last_seq, "task_id": task_id, "agent_id": agent_id}
        self._events.append({"type": type, "at": self.now, "data": data, **place})

    def checkpoint(self, name: str) -> None:
        self.emit("checkpoint", name=name, phase=PHASES[name])

    def on_commit(self, job: Callable[..., None], *arguments: Any) -> None:
        transaction.on_commit(partial(job, *arguments))

    def send(self, task: Task) -> None:
        self.on_commit(jobs.send, task)

    @contextmanager
    def undoable(self) -> Iterator[None]:
        """If this part raises, the rest of the change stands without it."""
        run, events = vars(self.run).copy(), len(self._events)
        try:
            with transaction.atomic():
                yield
        except BaseException as error:
            vars(self.run).update(run)
            del self._events[events:]
            if self.held and not isinstance(error, DATABASE_AWAY):
                rows.refresh(self.held)
            raise

    def set_clock(self, ticking: bool) -> None:
        run = self.run
        if ticking and run.deadline is None:
            run.deadline = self.now + timedelta(seconds=run.seconds_left)
        elif not ticking and run.deadline is not None:
            left = (run.deadline - self.now).total_seconds() if run.ended else self.seconds_left()  # spares a query
            run.seconds_left, run.deadline = left, None

    def seconds_left(self) -> float:
        run = self.run
        if run.deadline is None:
            return run.seconds_left
        return min((run.deadline + downtime() - self.now).total_seconds(), run.seconds_left)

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
        now, before = vars(self.run), self._stored
        if changed := {name: now[name] for name in _RUN_COLUMNS if now[name] != before[name]}:
            update(self.run, **changed)
        if self._events:
            rows.insert_values(Event, self._events)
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
        if not (found := _locked(run_id)):
            raise Run.DoesNotExist
        opened = Change(found[0])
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
            stored = rows.get(Task, task.pk)
            if stored.lease != task.lease or not stored.running:
                raise LeaseLost
            rows.adopt(task, stored)
            c.held = task
        yield c


@contextmanager
def provisionally() -> Iterator[None]:
    """For a change on which nothing rests until the next one. On SQLite, the two share one flush to the disk.

    A power cut that loses it ends this process too. That is not so of a PostgreSQL server, which ignores this.
    """
    database: Any = connection
    database.flush_with_next = True
    try:
        yield
    finally:
        database.flush_with_next = False


def persist(action: Callable[[], T], before_retry: Callable[[], None] = lambda: None) -> T:
    """Store something that was paid for, or that cannot be done again, however long the database is away.

    A commit that seemed to fail may have landed, so the action must bear repeating. It ends in `LeaseLost` if the
    task is cancelled or runs out of time meanwhile.
    """
    warned = False
    while True:
        try:
            return action()
        except DATABASE_AWAY as error:
            if not warned:
                warned = True
                log.warning("A result cannot be stored yet, and is kept until it can: %r", error)
            connection.close()
            jobs.lost.set()  # if it did land, its jobs were not sent
            time.sleep(0.25)
            before_retry()
