"""SQLite's write lock, and the flushing of its log."""

import fcntl
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from django.db import connection, transaction

from jarvis_project.sqlite import base
from jarvis_project.sqlite.base import write_lock
from orchestration.actions.change import provisionally
from orchestration.models import Role


def is_locked():
    with Path(f"{connection.settings_dict['NAME']}.lock").open("a") as lock, suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return False
    return True


@pytest.mark.django_db(transaction=True)
def test_every_write_and_commit_happens_under_the_lock_and_no_lone_read_does():
    """The WAL-reset race needs a checkpoint to overlap a write, and checkpoints run inside commits."""
    seen = []
    connection.ensure_connection()
    connection.connection.set_trace_callback(lambda sql: seen.append((sql.split()[0], is_locked())))
    try:
        Role.objects.create(name="one")
        with transaction.atomic():
            Role.objects.update(prompt="Kept.")
        with suppress(ZeroDivisionError), transaction.atomic():
            Role.objects.update(prompt="Dropped.")
            raise ZeroDivisionError
        assert Role.objects.get(name="one").prompt == "Kept."
    finally:
        connection.connection.set_trace_callback(None)

    writes = ["INSERT", "BEGIN", "UPDATE", "COMMIT", "BEGIN", "UPDATE", "ROLLBACK"]
    assert seen == [*((word, True) for word in writes), ("SELECT", False)]


@pytest.mark.django_db(transaction=True)
def test_an_urgent_write_does_not_queue_behind_the_other_threads(monkeypatch):
    monkeypatch.setattr(connection, "urgent", True)
    with write_lock(str(connection.settings_dict["NAME"]), False).threads:
        Role.objects.create(name="urgent")

    assert Role.objects.filter(name="urgent").exists()


def test_commits_that_land_during_a_flush_wait_for_the_next_and_share_it(monkeypatch, tmp_path):
    (tmp_path / "db-wal").touch()
    log = base.write_ahead_log(str(tmp_path / "db"), False)
    steps, begun, may_end, waiting = [], threading.Event(), threading.Event(), threading.Semaphore(0)

    class Watched:
        lock = log.flushing

        def __enter__(self):
            waiting.release()
            self.lock.acquire()

        def __exit__(self, *error):
            self.lock.release()

    def sync(_):
        begun.set()
        may_end.wait()
        steps.append("flushed")

    def commit():
        log.flush()
        steps.append(steps.count("flushed"))

    log.flushing = Watched()
    monkeypatch.setattr(base, "_sync", sync)
    first, *late = threads = [threading.Thread(target=log.flush), *(threading.Thread(target=commit) for _ in range(5))]
    first.start()
    begun.wait()
    for thread in late:
        thread.start()
    for _ in threads:
        waiting.acquire()
    may_end.set()
    for thread in threads:
        thread.join()

    assert steps == ["flushed", "flushed", 2, 2, 2, 2, 2]


@pytest.mark.django_db(transaction=True)
def test_only_a_provisional_commit_returns_unflushed(monkeypatch):
    flushes = []
    monkeypatch.setattr(base, "_sync", flushes.append)
    with provisionally():
        Role.objects.create(name="one")
    assert not flushes
    Role.objects.create(name="two")
    assert len(flushes) == 1
