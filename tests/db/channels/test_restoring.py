"""What a restore holds back, since it may have happened after the backup."""

from datetime import timedelta
from threading import Event
from uuid import uuid4

import pytest
from django.utils import timezone

from assistant import restoring as everyday
from assistant.actions import firing
from assistant.channels import contacts, outbox
from assistant.models import Notification, Reminder
from assistant.models.channels import Delivery
from orchestration.actions import accounts, calls, hooks, remote_agents, restoring, runs, steering, steps
from orchestration.models import Run, Token, Tool
from orchestration.rules.permissions import MAY_HAVE_RUN
from tests.db.channels.conftest import go_round, wait
from tools import gate
from tools.base import Context
from workspaces.workdirs import Workdir


def test_a_run_in_hand_is_parked_with_its_clock_stopped_and_its_events_are_not_shown_again(owner):
    run = runs.submit(owner, "Go.")
    steps.claim(run.tasks.get(), uuid4(), hook_events=True)
    assert restoring.hold_back() == [str(run.id)]
    run.refresh_from_db()
    assert (run.status, run.deadline, run.tasks.get().waiting_for) == ("interrupted", None, "resume")
    assert not list(hooks.take_new_events())


@pytest.mark.parametrize("made_before", [True, False])
@pytest.mark.parametrize("idempotent", [True, False])
def test_once_resumed_a_call_that_may_not_be_repeated_asks_first(owner, tmp_path, made_before, idempotent):
    Tool.objects.filter(name="write_file").update(idempotent=idempotent)
    step = {"tool": "write_file", "arguments": {"path": "a", "content": "x"}}
    run = runs.submit(owner, "Go.", tasks=[{"id": "a", **step}], folder=str(tmp_path))
    task = steps.claim(run.tasks.get(key="a"), uuid4())
    if made_before:
        assert calls.plan_call(task, "step:1", kind="action", **step).approved
    restoring.hold_back()
    steering.resume(run)
    task = steps.claim(run.tasks.get(key="a"), uuid4())
    call = task.calls.first() or calls.plan_call(task, "step:1", kind="action", **step)
    decision = gate.decide(Context(task, call, Event(), Workdir(task, call)))
    assert isinstance(decision, gate.Admitted) if idempotent else decision.ask.reason == MAY_HAVE_RUN


def test_no_token_of_any_kind_and_no_session_outlives_a_restore(owner, client):
    secrets = [accounts.issue_token(owner, kind)[1] for kind in Token.Kind]
    agent, secret = remote_agents.register(owner, None, "laptop", "coder", "")
    client.force_login(owner)
    assert client.get("/api/runs", headers={"host": "localhost"}).status_code == 200
    restoring.revoke_credentials()
    agent.refresh_from_db()
    assert not any(accounts.find_token(each, *Token.Kind) for each in [*secrets, secret])
    assert (agent.status, agent.online) == ("revoked", False)
    assert client.get("/api/runs", headers={"host": "localhost"}).status_code == 401


def test_an_overdue_reminder_speaks_but_starts_no_run(owner):
    past, future = (timezone.now() + timedelta(hours=hours) for hours in (-1, 1))
    Reminder.objects.create(user=owner, text="Say", at=past)
    once = Reminder.objects.create(user=owner, text="Pay", at=past, starts_run=True)
    Reminder.objects.create(user=owner, text="Daily", at=past, starts_run=True, cron="0 9 * * *")
    Reminder.objects.create(user=owner, text="Later", at=future, starts_run=True)
    assert everyday.hold_back()["paused_reminders"] == [once.pk]
    firing.fire_due(timezone.now())
    assert not Run.objects.exists() and Notification.objects.get().late
    assert set(Reminder.objects.filter(status="active").values_list("text", flat=True)) == {"Daily", "Later"}


def test_what_was_owed_is_sent_only_if_a_person_retries_it(connect, owner):
    spare, app = connect("spare").pair(), connect("phone").pair()
    contacts.choose_fallback(owner, spare.contact.pk, True)
    outbox.notify([Notification(user=owner, kind="answer", text="News")])
    assert everyday.hold_back()["held_deliveries"] == 1
    wait(minutes=5)
    assert app.heard() == spare.heard() == []
    outbox.retry(owner, Delivery.objects.get().pk)
    go_round()
    assert app.heard() == ["News"]


def test_a_message_that_was_waiting_is_turned_back(app):
    app.write("Pay the rent.")
    everyday.hold_back()
    go_round()
    assert "send it again" in app.heard()[0] and not Run.objects.exists()
