"""Idle readers share one poll, which also makes up for any signal that Redis loses. No signal is sent here."""

from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from interfaces.api import handler, hub
from orchestration.actions import runs, steering
from orchestration.models import Task, Worker
from tests.db.core.conftest import owner  # noqa: F401


@pytest.fixture
def listeners(owner, monkeypatch):  # noqa: F811
    """Twenty runs that no worker has taken, each with a reader that has caught up."""

    async def here(query):
        return query()

    monkeypatch.setattr(handler, "in_thread", here)
    monkeypatch.setattr(hub, "hub", hub.Hub())
    with ExitStack() as stack:
        followed = [runs.submit(owner, "Work.") for _ in range(20)]
        found = {run: stack.enter_context(hub.hub.listening(run.id, every_signal=True)) for run in followed}
        Task.objects.update(created_at=F("created_at") - timedelta(minutes=1))
        woken_by_a_look(found)
        yield found


def woken_by_a_look(listeners):
    with pytest.raises(StopIteration):  # it never has to wait, so it needs no event loop
        hub.hub.look().send(None)
    woken = [run for run, listener in listeners.items() if listener.woken.is_set() and listener.stale]
    for listener in listeners.values():
        listener.woken.clear()
        listener.stale = False
    return woken


def test_idle_readers_share_a_few_queries_and_are_not_woken(listeners, django_assert_max_num_queries):
    with django_assert_max_num_queries(3):
        assert woken_by_a_look(listeners) == []


def test_a_reader_is_woken_for_events_whose_signal_was_lost(listeners):
    steering.cancel(cancelled := next(iter(listeners)))
    assert woken_by_a_look(listeners) == [cancelled]


def test_readers_are_told_that_no_worker_runs_and_then_that_one_does(listeners):
    assert {each.outlook.stall for each in listeners.values()} == {
        "No worker is running. Start one with `jarvis worker`."
    }
    Worker.objects.create(name="worker", pid=1, seen_at=timezone.now(), queues=[Task.objects.first().role_id])
    assert woken_by_a_look(listeners) == list(listeners)
    assert {each.outlook.stall for each in listeners.values()} == {""}
