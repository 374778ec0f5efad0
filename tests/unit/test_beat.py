from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from interfaces.daemon import beat


@pytest.fixture
def queue():
    return []


@pytest.fixture
def scheduler(queue, monkeypatch):
    scheduler = beat.Steady(beat.app)
    scheduler.producer = SimpleNamespace(channel=SimpleNamespace(client=SimpleNamespace(llen=lambda name: len(queue))))
    monkeypatch.setattr(scheduler, "apply_entry", lambda entry, producer: queue.append(entry))
    return scheduler


def test_a_tick_goes_out_every_second_whatever_the_clock_shows(scheduler, queue, monkeypatch):
    for hours in (0, -1, 9000, 0):
        monkeypatch.setattr(beat.app, "now", lambda hours=hours: datetime.now(UTC) + timedelta(hours=hours))
        assert scheduler.tick() == 1
    assert [(entry.task, entry.options.get("expires")) for entry in queue] == [("jarvis.tick", None)] * 4


def test_ticks_do_not_pile_up_while_no_worker_takes_them(scheduler, queue):
    for _ in range(1000):
        scheduler.tick()
    assert len(queue) == beat.LONGEST_QUEUE
