"""SQLite's WAL-reset race needs a checkpoint to overlap a write. Checkpoints run in commits, so the lock must too."""

import fcntl
from contextlib import suppress
from pathlib import Path

import pytest
from django.db import connection, transaction

from orchestration.models import Role


def is_locked():
    with Path(f"{connection.settings_dict['NAME']}.lock").open("a") as lock, suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return False
    return True


@pytest.mark.django_db(transaction=True)
def test_every_write_and_commit_happens_under_the_lock_and_no_lone_read_does():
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
