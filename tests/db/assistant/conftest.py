"""Two users, a clock that tests move, and a way to call a tool as an agent would."""

from datetime import datetime, timedelta
from threading import Event
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from assistant.actions import reminders
from orchestration.actions import accounts, catalog, runs
from tools.base import Context

WARSAW = ZoneInfo("Europe/Warsaw")


def local(text):
    return datetime.fromisoformat(text).replace(tzinfo=WARSAW)


class Clock:
    def __init__(self):
        self.now = local("2023-11-27 10:15")  # a Monday

    def tick(self, at=None, **later):
        self.now = local(at) if at else self.now + timedelta(**later)
        reminders.tick()


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr("assistant.actions.reminders.timezone", SimpleNamespace(now=lambda: clock.now))
    return clock


@pytest.fixture
def user(db, monkeypatch):
    monkeypatch.setattr("orchestration.broker.post", lambda messages: None)
    catalog.seed_roles()
    return accounts.add_user("first", timezone="Europe/Warsaw")


@pytest.fixture
def other(user):
    return accounts.add_user("second", timezone="Asia/Shanghai", language="zh")


def agent(user, role="coordinator", scheduled=False):
    """Returns `call(tool, **arguments)`, made within a new run."""
    task = SimpleNamespace(run=runs.submit(user, "Help me", scheduled=scheduled), role_id=role)

    def call(tool, **arguments):
        return tool(Context(task, None, Event(), None), dict(tool.arguments(**arguments)))

    call.run = task.run
    return call


def told(user):
    return list(user.notifications.order_by("id").values_list("text", flat=True))
