"""SQLite's write lock, and the flushing of its log."""

import fcntl
from contextlib import suppress
from pathlib import Path

import pytest
from django.db import connection, transaction

from jarvis_project.sqlite.base import write_lock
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


@pytest.mark.django_db
def test_a_commit_is_on_the_disk_before_anyone_can_read_it():
    assert connection.cursor().execute("PRAGMA synchronous").fetchone() == (2,)
