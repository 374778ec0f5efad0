from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import OperationalError, connection

from assistant.actions import firing, reminders
from assistant.models import Notification, Reminder
from jarvis_project.errors import Conflict, NotFound, Refused
from orchestration.actions import accounts
from orchestration.models import Run
from tests.db.assistant.conftest import WARSAW, agent, local, told
from tools.builtin.reminders import cancel_reminder, change_reminder, create_reminder, list_reminders

pytestmark = pytest.mark.usefixtures("clock")


def many(user, count, at, **fields):
    Reminder.objects.bulk_create(Reminder(user=user, text=f"r{n}", at=at, **fields) for n in range(count))


def test_a_reminder_is_delivered_when_due_and_never_again(user, clock):
    reminders.create(user, "stretch", at="in 20 minutes")
    clock.tick(minutes=19, seconds=59)
    assert told(user) == []
    clock.tick(seconds=1)
    clock.tick(days=1)
    assert told(user) == ["stretch"]


@pytest.mark.django_db(transaction=True)
def test_schedulers_that_tick_together_deliver_each_occurrence_once(user, clock, monkeypatch):
    monkeypatch.setattr(firing, "BATCH", 20)
    many(user, 100, clock.now)
    many(user, 100, clock.now, cron="* * * * *")
    many(user, 5, clock.now, starts_run=True)
    together = Barrier(3)

    def tick(_):
        together.wait()
        try:
            reminders.tick()
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(tick, range(3)))
    assert list(Notification.objects.values_list("kind", flat=True)) == ["reminder"] * 200
    assert Run.objects.count() == 5


@pytest.mark.parametrize("stop", [SystemExit, OperationalError])
def test_a_stop_between_claim_and_delivery_delivers_once_and_late(user, clock, monkeypatch, stop):
    def stopping(*args):
        raise stop

    reminders.create(user, "stretch", at="11:00")
    with monkeypatch.context() as patch, pytest.raises(stop):
        patch.setattr(firing, "_notification", stopping)
        clock.tick("2023-11-27 11:00")
    clock.tick(hours=2)
    clock.tick(seconds=1)
    assert told(user) == ["stretch (late: it was due Mon 27 Nov 2023 11:00 Europe/Warsaw)"]
    assert user.notifications.get().late


def test_repeats_missed_in_downtime_collapse_into_one(user, clock):
    reminder = reminders.create(user, "pills", at="every day at 8")
    clock.tick("2023-12-05 12:00")
    reminder.refresh_from_db()
    assert (len(told(user)), reminder.at) == (1, local("2023-12-06 08:00"))


@pytest.mark.parametrize("start", ["2024-03-29", "2024-10-25"])
def test_a_daily_reminder_keeps_its_local_time_across_a_clock_change(user, clock, start):
    clock.now = local(start)
    reminders.create(user, "pills", cron="0 8 * * *")
    for _ in range(4 * 24):
        clock.tick(hours=1)
    delivered = [(f"{each.due_at.astimezone(WARSAW):%H:%M}", each.late) for each in user.notifications.all()]
    assert delivered == [("08:00", False)] * 4


def test_each_user_is_told_in_their_own_zone_and_language(user, other, clock):
    reminders.create(user, "pills", cron="0 8 * * *")
    reminders.create(other, "吃药", cron="0 8 * * *")
    clock.tick("2023-11-28 02:00")
    assert (told(user), told(other)) == ([], ["吃药（延迟送达，原定 Tue 28 Nov 2023 08:00 Asia/Shanghai）"])


def test_one_bad_row_is_paused_and_blocks_no_other(user, clock):
    many(user, 9, clock.now)
    bad = user.reminders.get(text="r4")
    Reminder.objects.filter(pk=bad.pk).update(cron="nonsense")
    clock.tick()
    assert user.notifications.filter(kind="reminder").count() == 8
    assert user.notifications.get(kind="paused").text.startswith(f"r4 (reminder {bad.pk} is paused: ")
    assert user.reminders.get(status="paused") == bad


def test_a_disabled_user_gets_nothing(user, clock):
    many(user, 1, clock.now)
    many(user, 1, clock.now, cron="0 8 * * *", starts_run=True)
    accounts.change_user(user, is_active=False)
    clock.tick()
    assert (told(user), Run.objects.count()) == ([], 0)


def test_an_idle_tick_is_four_reads(user, django_assert_num_queries):
    reminders.create(user, "later", at="tomorrow")
    with django_assert_num_queries(4) as captured:
        reminders.tick()
    assert all(query["sql"].startswith("SELECT") for query in captured)


def test_a_backlog_drains_in_one_tick_and_in_batches(user, clock, django_assert_max_num_queries):
    many(user, 1000, clock.now)
    with django_assert_max_num_queries(50):
        clock.tick()
    assert user.notifications.count() == 1000


def test_the_tool_echoes_the_resolved_time_and_refuses_a_past_one(user):
    call = agent(user)
    result = call(create_reminder, text="call", at="Friday 15:53", cron="")
    assert result.value["due"] == "Fri 1 Dec 2023 15:53 Europe/Warsaw"
    assert result.changed == {"model": "assistant.Reminder", "id": user.reminders.get().pk}
    with pytest.raises(Refused, match="has passed"):
        call(create_reminder, text="call", at="2023-11-24T15:53")


@pytest.mark.parametrize(
    ("first", "due", "cron"),
    [("Friday 9am", "2023-12-01 17:00", ""), ("every Tuesday at 8", "2023-11-28 17:00", "0 17 * * 2")],
)
def test_moving_it_to_5_pm_keeps_its_day(user, first, due, cron):
    reminder = reminders.create(user, "call", at=first)
    agent(user)(change_reminder, id=reminder.pk, at="5 pm", text="")
    reminder.refresh_from_db()
    assert (reminder.text, reminder.at, reminder.cron) == ("call", local(due), cron)


def test_the_tool_says_when_a_cron_expression_skips_short_months(user):
    call = agent(user)
    assert "skips" in call(create_reminder, text="rent", cron="0 9 30 * *").value["note"]
    assert "note" not in call(create_reminder, text="rent", at="every month on the 30th").value


def test_a_repeat_that_cron_cannot_keep_holds_its_rhythm_through_a_pause_and_a_move(user, clock):
    reminder = reminders.create(user, "bins", at="every other Tuesday at 8")
    clock.tick("2023-11-28 08:00")
    clock.tick("2023-12-05 08:00")
    reminders.change(user, reminder.pk, status="paused")
    clock.tick("2023-12-13 08:00")
    assert reminders.change(user, reminder.pk, status="active").at == local("2023-12-26 08:00")
    assert reminders.change(user, reminder.pk, at="5 pm").at == local("2023-12-26 17:00")
    assert told(user) == ["bins"]


def test_a_new_time_revives_a_reminder_that_has_fired(user, clock):
    reminder = reminders.create(user, "call", at="11am")
    clock.tick("2023-11-27 11:00")
    reminders.change(user, reminder.pk, at="in 10 minutes")
    clock.tick(minutes=10)
    assert told(user) == ["call", "call"]


def test_a_cancelled_reminder_keeps_its_row_and_never_fires(user, clock):
    reminder, call = reminders.create(user, "call", at="11am"), agent(user)
    assert call(cancel_reminder, id=reminder.pk).value["status"] == "cancelled"
    clock.tick(days=1)
    assert (told(user), call(list_reminders).value) == ([], {"reminders": []})
    with pytest.raises(Conflict):
        call(change_reminder, id=reminder.pk, at="5 pm")


def test_resuming_skips_the_repeats_that_fell_in_the_pause(user, clock):
    reminder = reminders.create(user, "pills", cron="0 8 * * *")
    reminders.change(user, reminder.pk, status="paused")
    clock.tick("2023-12-05 12:00")
    assert reminders.change(user, reminder.pk, status="active").at == local("2023-12-06 08:00")
    assert told(user) == []


def test_a_long_list_says_how_to_get_the_rest(user, clock):
    many(user, 30, clock.now)
    call = agent(user)
    assert call(list_reminders).value["more"] == "5 more: ask for page 2"
    assert [each["text"] for each in call(list_reminders, page=2).value["reminders"]] == [
        f"r{n}" for n in range(25, 30)
    ]


def test_agents_cannot_reach_the_reminders_of_another_user(user, other):
    reminder, call = reminders.create(user, "private", at="5 pm"), agent(other)
    assert call(list_reminders).value == {"reminders": []}
    with pytest.raises(NotFound):
        call(cancel_reminder, id=reminder.pk)
