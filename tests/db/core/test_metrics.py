from datetime import timedelta

import pytest
from django.utils import timezone
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from assistant.actions import firing
from assistant.models import Notification, Reminder
from assistant.models.channels import Account, Delivery
from orchestration.actions import accounts, counters, runs, steering
from orchestration.models import Counters, Event, Run

OPENMETRICS = "application/openmetrics-text;version=1.0.0"


@pytest.fixture
def get(client, owner):
    def request(user=owner):
        return client.get(
            "/metrics", headers={"Authorization": f"Bearer {accounts.issue_token(user)[1]}", "Accept": OPENMETRICS}
        )

    return request


@pytest.fixture
def scrape(get):
    def parsed():
        samples = (each for family in text_string_to_metric_families(get().text) for each in family.samples)
        return {(each.name.removeprefix("jarvis_"), *sorted(each.labels.values())): each.value for each in samples}

    return parsed


def ended(owner, ago, seconds=3):
    run, at = runs.submit(owner, "Work."), timezone.now() - ago
    steering.cancel(run)
    spent = {"input_tokens": 100, "output_tokens": 7, "cost_usd": 0.1}
    Run.objects.filter(pk=run.pk).update(created_at=at - timedelta(seconds=seconds), ended_at=at, **spent)
    Event.objects.create(run=run, seq=99, type="agent.verify.completed", data={"by": "code", "accept": False})


def test_only_the_owners_token_may_scrape(client, owner, get):
    assert get(accounts.add_user("ada")).status_code == 403
    client.force_login(owner)
    assert client.get("/metrics").status_code == 401


def test_counters_neither_fall_nor_double_as_runs_settle_and_rows_are_pruned(owner, scrape, monkeypatch):
    ended(owner, timedelta(days=30))
    ended(owner, timedelta(seconds=1), seconds=20)
    Run.objects.filter(pk=runs.submit(owner, "Still going.").pk).update(input_tokens=5)
    first = scrape()
    assert first["runs_ended_total", "cancelled", "request"] == first["verdicts_total", "code", "rejected"] == 2
    assert (first["tokens_total", "input", "request"], first["cost_usd_total", "request"]) == (205, 0.2)
    buckets = [first["run_duration_seconds_bucket", bound, "direct", "request"] for bound in ("2.5", "5.0", "30.0")]
    assert (buckets, first["run_duration_seconds_sum", "direct", "request"]) == ([0, 1, 2], 23)
    assert (
        first["runs", "queued"] == first["queue_depth", "coordinator"] == first["tasks", "coordinator", "pending"] == 1
    )
    assert first["workers",] == first["queue_depth", "analyst"] == 0

    stored = Counters.objects.get().up_to
    monkeypatch.setattr(counters, "SETTLED_AFTER", timedelta())
    assert scrape() == first and Counters.objects.get().up_to > stored
    Event.objects.all().delete()
    assert scrape() == first


def test_a_reminder_is_overdue_until_it_fires_and_then_counts_as_late(owner, scrape):
    Reminder.objects.create(user=owner, text="Call.", at=timezone.now() - timedelta(seconds=100))
    assert 100 <= scrape()["reminder_overdue_seconds",] < 200
    firing.fire_due(timezone.now())
    Notification.objects.create(user=owner, kind=Notification.Kind.ANSWER, text="Not a reminder.")
    now = scrape()
    assert [now["reminder_lateness_seconds_bucket", bound] for bound in ("60.0", "300.0", "+Inf")] == [0, 1, 1]
    assert now["reminder_overdue_seconds",] == 0


def test_undelivered_messages_are_shown_by_channel(owner, scrape):
    Account.objects.create(name="wechat", service="wechat")
    for channel, status in ("wechat", "held"), ("wechat", "held"), ("wechat", "sent"), ("gone", "failed"):
        Delivery.objects.create(user=owner, channel=channel, status=status)
    shown = {series[1:]: number for series, number in scrape().items() if series[0] == "deliveries"}
    assert shown == {("held", "wechat"): 2, ("pending", "wechat"): 0, ("failed", "wechat"): 0, ("failed", "gone"): 1}
