"""A worker's own threads: one shows that it is alive, one sweeps up after the dead, and one stops stale work."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import UUID

import psutil
from django.db import connection
from redis import RedisError

from jarvis_project.celery import CONTROL_QUEUE
from orchestration import events, queries
from orchestration.actions import recovery
from orchestration.models import Role, Task, Worker
from tools import registry
from workers import claims

log = logging.getLogger(__name__)

BEAT_SECONDS = 1.0
SWEEP_SECONDS = 0.5
WATCH_SECONDS = 0.2
SENTINEL = "jarvis:sentinel"


class Liveness:
    def __init__(self, name: str, roles: list[str], listen: Callable[[str], None]) -> None:
        self.roles, self.listen = roles, listen
        problems = registry.loaded().problems
        self.row = Worker(id=claims.WORKER_ID, name=name, host=_host(), pid=os.getpid(), plugin_problems=problems)
        self.row.queues = self.queues()
        self.dead: list[Worker] = []
        self.last_beat = 0.0
        self.trust_from = 0.0
        self.unheld: set[tuple[UUID, int]] = set()
        self.stopped = threading.Event()

    def queues(self) -> list[str]:
        return [CONTROL_QUEUE, *(self.roles or Role.objects.values_list("name", flat=True))]

    def start(self) -> None:
        self.beat()
        for job, seconds in (self.beat, BEAT_SECONDS), (self.sweep, SWEEP_SECONDS), (self.watch, WATCH_SECONDS):
            threading.Thread(target=self._repeat, args=(job, seconds), name=job.__name__, daemon=True).start()

    def stop(self) -> None:
        self.stopped.set()
        recovery.retire(self.row, crashed=False)

    def _repeat(self, job: Callable[[], None], seconds: float) -> None:
        while not self.stopped.wait(seconds):
            try:
                job()
                queries.release_connection()
            except Exception as error:
                log.warning("The worker's %s failed, and will be tried again: %r", job.__name__, error)
                connection.close()

    def beat(self) -> None:
        others = recovery.heartbeat(self.row)
        now = time.time()  # the wall clock, since the monotonic one stands still while a laptop sleeps
        if abs(now - self.last_beat) > 2 * BEAT_SECONDS:
            # This process or the database was away, and so, most likely, were the others. Give them a lease to return.
            self.trust_from = now + recovery.LEASE.total_seconds()
        self.last_beat = now
        self.dead = [other for other in others if self._is_dead(other, now)]

    def _is_dead(self, other: Worker, now: float) -> bool:
        if other.host == self.row.host and not _exists(other.pid):
            return True
        return now >= self.trust_from and other.silence > recovery.LEASE

    def sweep(self) -> None:
        while self.dead:
            recovery.retire(self.dead.pop(), crashed=True)
        with suppress(RedisError):
            if events.client().set(SENTINEL, 1, nx=True):
                recovery.resend_all()  # Redis is new, or was wiped
        recovery.ring_alarms()
        if self.trust_from <= time.time() < self.last_beat + 2 * BEAT_SECONDS:
            recovery.enforce_deadlines()
        self._recover_unheld()
        for queue in set(queues := self.queues()) - set(self.row.queues):
            self.listen(queue)
        self.row.queues = queues

    def _recover_unheld(self) -> None:
        """A task may be ours on paper and in no thread's hands, if the database failed under it."""
        unheld = set()
        for task in Task.objects.filter(worker_id=self.row.id).only("run", "lease"):
            if (key := (task.id, task.lease)) not in claims.held:
                unheld.add(key)
                if key in self.unheld:
                    recovery.recover(task, crashed=False)
        self.unheld = unheld

    def watch(self) -> None:
        """Stop the model calls and commands of tasks that were cancelled, interrupted or given to another worker."""
        if held := claims.held.copy():
            wanted = set(Task.objects.filter(worker_id=self.row.id, interrupted=False).values_list("id", "lease"))
            for key in held.keys() - wanted:
                held[key].stop.set()


def _host() -> str:
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()} {psutil.boot_time():.0f} {namespace.stat().st_ino if namespace.exists() else ''}"


def _exists(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
