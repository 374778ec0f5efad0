"""Reminders when the clock is set, and when a zone changes. The clock starts at 10:15 on Monday 27 November 2023."""

import pytest

from assistant import when
from assistant.actions import reminders
from assistant.models import Reminder
from orchestration.actions import accounts
from orchestration.models import Run
from tests.db.assistant.conftest import local, told

pytestmark = pytest.mark.usefixtures("clock")


def due(user):
    return when.describe(user.reminders.get(status="active").at, user.profile.zone)


@pytest.mark.parametrize("ahead", ["2023-11-27 12:00", "2024-11-27 10:15"])
@pytest.mark.parametrize("at", ["11:00", "in 45 minutes", "every day at 11", "every hour", "every other Monday at 11"])
def test_what_a_leap_ahead_set_off_still_fires_at_its_time_after_the_correction(user, clock, at, ahead):
    reminders.create(user, "pills", at=at)
    clock.tick(ahead)
    clock.tick("2023-11-27 10:20")
    clock.tick("2023-11-27 10:59")
    assert len(told(user)) == 1
    clock.tick("2023-11-27 11:00")
    clock.tick(seconds=1)
    assert told(user)[1:] == ["pills"]


@pytest.mark.parametrize(
    ("at", "expected"),
    [("in 20 minutes", "11-27 10:35"), ("every day at 11", "11-27 11:00"), ("every other Friday", "12-01 09:00")],
)
def test_what_was_set_while_the_clock_was_a_year_ahead_is_brought_back(user, clock, at, expected):
    clock.tick(weeks=52)
    reminders.create(user, "pills", at=at)
    clock.tick(weeks=-52)
    assert user.reminders.get().at == local(f"2023-{expected}")


@pytest.mark.parametrize(("at", "times"), [("11:00", 1), ("every day at 11", 1), ("every hour", 2)])
def test_an_hour_lived_twice_repeats_only_intervals(user, clock, at, times):
    reminders.create(user, "pills", at=at)
    for time in ("11:00", "10:30", "10:05", "11:00", "11:30"):
        clock.tick(f"2023-11-27 {time}")
    assert told(user) == ["pills"] * times


@pytest.mark.parametrize("at", ["in 45 minutes", "every day at 11", "every hour", "every other Monday at 11"])
def test_a_clock_that_was_a_year_behind_leaves_nothing_owed(user, clock, at):
    reminders.create(user, "pills", at=at)
    clock.tick(days=-365)
    clock.tick("2023-11-27 10:20")
    assert told(user) == []
    clock.tick("2023-11-27 11:00")
    assert told(user) == ["pills"]


def test_a_one_off_that_was_truly_late_is_not_told_again_for_a_clock_that_was_behind(user, clock):
    reminders.create(user, "call", at="11:00")
    for moment in ("2023-11-27 12:00", "2001-01-01 00:00", "2023-11-27 12:05"):
        clock.tick(moment)
    assert (len(told(user)), user.reminders.get().status) == (1, "done")


def test_a_leap_ahead_does_not_have_one_off_work_done_twice(user, clock):
    reminders.create(user, "Pay the rent", at="11:00", starts_run=True)
    clock.tick(days=365)
    clock.tick(days=-365)
    assert (Run.objects.count(), user.reminders.get().status) == (1, "done")


def test_a_row_that_cannot_be_worked_out_again_stops_no_other(user, clock):
    bad = reminders.create(user, "bad", at="every day at 11")
    good = reminders.create(user, "good", at="every day at 11")
    Reminder.objects.filter(pk=bad.pk).update(cron="nonsense")
    clock.tick(days=-2)
    assert user.reminders.get(pk=good.pk).at == local("2023-11-25 11:00")


@pytest.mark.parametrize("zone", ["America/New_York", "Pacific/Auckland"])
@pytest.mark.parametrize("at", ["every Monday at 9am", "every other Monday at 9am"])
def test_a_repeat_keeps_its_local_time_in_a_new_zone(user, clock, at, zone):
    clock.tick("2023-11-29 12:00")
    reminders.create(user, "plan", at=at)
    accounts.change_user(user, timezone=zone)
    clock.tick()
    assert (due(user), told(user)) == (f"Mon 4 Dec 2023 09:00 {zone}", [])


def test_a_repeat_follows_the_servers_zone_if_its_user_has_none(user, clock, configure):
    configure(timezone="Europe/Warsaw")
    accounts.change_user(user, timezone="")
    reminders.create(user, "plan", at="every Friday at 9am")
    configure(timezone="America/New_York")
    clock.tick("2023-12-01 09:00")
    assert (due(user), told(user)) == ("Fri 1 Dec 2023 09:00 America/New_York", [])


def test_a_journey_neither_repeats_a_days_occurrence_nor_skips_one(user, clock):
    reminders.create(user, "pills", at="every day at 11")
    clock.tick("2023-11-27 11:00")
    accounts.change_user(user, timezone="America/New_York")
    clock.tick("2023-11-28 10:00")
    assert (due(user), len(told(user))) == ("Tue 28 Nov 2023 11:00 America/New_York", 1)
    accounts.change_user(user, timezone="Asia/Tokyo")
    clock.tick()
    assert told(user)[1:] == ["pills (late: it was due Tue 28 Nov 2023 11:00 Asia/Tokyo)"]


def test_a_one_off_keeps_its_instant_in_a_new_zone(user, clock):
    reminders.create(user, "call", at="Friday 3pm")
    accounts.change_user(user, timezone="America/New_York")
    clock.tick()
    assert user.reminders.get().at == local("2023-12-01 15:00")
