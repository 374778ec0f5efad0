"""The sweep and the runs' clocks, on rows alone."""

from datetime import timedelta

import pytest
from django.utils import timezone

from orchestration.actions import accounts, catalog, recovery, runs, steps
from orchestration.actions.change import change
from orchestration.models import Run, Task, Worker

pytestmark = pytest.mark.django_db
NIGHT = timedelta(hours=8)


@pytest.fixture
def worker():
    catalog.seed_roles()
    return Worker.objects.create(name="worker", host="here", pid=1, seen_at=timezone.now())


def running(worker, *, started=timedelta()):
    """A run with 100 seconds to spend, whose clock was started that long ago."""
    run = runs.submit(accounts.ensure_owner(), "Work.", budget={"max_seconds": 100})
    steps.claim(run.tasks.get(), worker.id)
    Run.objects.filter(pk=run.pk).update(deadline=timezone.now() - started + timedelta(seconds=100))
    return run


def seconds_left(run):
    with change(run.id) as c:
        return c.seconds_left()


def test_downtime_is_given_back_once_and_only_to_the_runs_that_lost_it(worker):
    before, after = running(worker, started=NIGHT + timedelta(seconds=40)), running(worker)
    Worker.objects.update(seen_at=timezone.now() - NIGHT)
    recovery.enforce_deadlines()
    assert seconds_left(before) == pytest.approx(60, abs=15)

    for each in worker, Worker(name="another", host="here", pid=2):
        recovery.heartbeat(each)

    assert seconds_left(before) == pytest.approx(60, abs=15)
    after.refresh_from_db()
    assert (after.deadline - timezone.now()).total_seconds() == pytest.approx(100, abs=15)


def test_deadlines_and_alarms_follow_a_clock_that_is_set_back_once(worker):
    before, after = running(worker, started=timedelta(seconds=40) - NIGHT), running(worker)
    before.tasks.update(wake_at=timezone.now() + NIGHT + timedelta(seconds=60))
    another = Worker.objects.create(name="another", host="there", pid=2, seen_at=timezone.now())
    Worker.objects.update(seen_at=timezone.now() + NIGHT)

    recovery.heartbeat(worker)
    assert recovery.peers(worker.id)[0].silence > -timedelta(seconds=1)
    recovery.heartbeat(another)

    assert [seconds_left(before), seconds_left(after)] == pytest.approx([60, 100], abs=15)
    assert (before.tasks.get().wake_at - timezone.now()).total_seconds() == pytest.approx(60, abs=15)


@pytest.mark.django_db(transaction=True)
def test_a_run_that_cannot_be_changed_does_not_keep_the_sweep_from_the_others(worker):
    broken, sound = (running(worker, started=timedelta(seconds=seconds)) for seconds in (300, 200))
    Task.objects.filter(run=broken).delete()

    recovery.enforce_deadlines()

    assert Run.objects.get(pk=broken.pk).status == "running"
    assert "max_seconds" in Run.objects.get(pk=sound.pk, status="failed").error
