"""A reminder's next occurrence is worked out from the clock and a zone. When either changes, it is worked out again."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Value
from django.db.models.functions import Coalesce, NullIf

from assistant import recurrence
from assistant.models import Reminder
from jarvis_project.errors import Refused
from orchestration.models.accounts import Profile, default_zone
from orchestration.store.rows import prepared

logger = logging.getLogger(__name__)

Status = Reminder.Status

BATCH = 250
SLACK = timedelta(minutes=1)  # a smaller step back is waited out
# As in cron: after a smaller step back, a fixed time that has fired does not fire again. A larger one is a correction.
CORRECTION = timedelta(hours=3)
WORKED_OUT = ["at", "rule", "status", "zone", "counted_from", "rewound_from", "fired_at"]

_counted_after = prepared(lambda moment: Reminder.objects.filter(counted_from__gt=moment).values_list("pk")[:BATCH])


@prepared
def _moved_users(default: str) -> QuerySet[Profile, tuple[int, str]]:
    zone = Coalesce(NullIf("timezone", Value("")), default, output_field=Profile._meta.get_field("timezone"))
    repeats = Reminder.objects.filter(user=OuterRef("pk"), status=Status.ACTIVE)
    # Two ranges and not one inequality, so that the index skips the reminders that are in the right zone.
    before, after = repeats.filter(zone__gt="", zone__lt=OuterRef("now")), repeats.filter(zone__gt=OuterRef("now"))
    return Profile.objects.annotate(now=zone).filter(Exists(before) | Exists(after)).values_list("pk", "now")


def follow_zones() -> None:
    """This compares, and is not told, since the default zone changes with a settings file or with the system."""
    for user_id, zone in _moved_users(default_zone()):
        repeats = Reminder.objects.filter(user=user_id, status=Status.ACTIVE).exclude(zone__in=["", zone])
        ids = list(repeats.values_list("pk", flat=True))
        for first in range(0, len(ids), BATCH):
            _rework(ids[first : first + BATCH], _change_zone)


def follow_clock(clock: Callable[[], datetime]) -> None:
    """The clock is read again under the lock: to a worker that was frozen, an old reading looks like a step back."""
    while found := _counted_after(clock() + SLACK):
        _rework([pk for (pk,) in found], lambda reminder: _rewind(reminder, clock()))


def was_dealt_with(reminder: Reminder, now: datetime) -> bool:
    """Has the clock come back to where it was set back from? What was due up to there is not owed again."""
    return reminder.rewound_from is not None and reminder.at <= reminder.rewound_from <= now


def undo_rewind(reminder: Reminder) -> None:
    assert reminder.rewound_from
    if reminder.timing.repeats or reminder.delay:
        _count_from(reminder, reminder.rewound_from)
    else:
        reminder.status, reminder.counted_from = Status.DONE, None
    reminder.save(update_fields=WORKED_OUT)


@transaction.atomic
def _rework(ids: list[int], step: Callable[[Reminder], None]) -> None:
    rows = Reminder.objects.filter(pk__in=ids).order_by("pk").select_related("user__profile")
    for reminder in rows.select_for_update(of=["self"]):
        try:
            step(reminder)
        except (Refused, ValueError, LookupError):
            # It must not be found again. When it comes due, firing pauses it and tells its owner.
            logger.exception("Reminder %s keeps the time that it had", reminder.pk)
            reminder.zone, reminder.counted_from = "", None
        reminder.save(update_fields=WORKED_OUT)


def _change_zone(reminder: Reminder) -> None:
    """Go on from the same local time, so that a journey neither skips a day's occurrence nor repeats it."""
    zone = reminder.user.profile.zone
    if reminder.zone in ("", zone.key) or reminder.counted_from is None:
        return  # another tick was here first
    start = reminder.counted_from
    if reminder.fired_at and not reminder.timing.is_interval:
        reminder.fired_at = reminder.fired_at.astimezone(ZoneInfo(reminder.zone)).replace(tzinfo=zone).astimezone(UTC)
        start = max(start, reminder.fired_at)
    reminder.at, reminder.zone = reminder.timing.following(start, zone), zone.key


def _rewind(reminder: Reminder, now: datetime) -> None:
    """Either reading may be the wrong one, so the later is kept, for `undo_rewind`."""
    before = reminder.counted_from
    if before is None or before <= now + SLACK:
        return
    reminder.rewound_from, reminder.counted_from = before, None
    if reminder.status == Status.DONE and reminder.at > now:  # it was a leap ahead that made it seem overdue
        reminder.status = Status.ACTIVE
    elif reminder.status == Status.ACTIVE and (reminder.timing.repeats or reminder.delay):
        if reminder.rule:
            reminder.rule = recurrence.begun_earlier(reminder.rule, before - now)
        if reminder.fired_late or reminder.timing.is_interval or before - now >= CORRECTION:
            reminder.fired_at = None
        _count_from(reminder, now)


def _count_from(reminder: Reminder, moment: datetime) -> None:
    reminder.counted_from = moment
    if reminder.delay:
        reminder.at = moment + reminder.delay
    else:
        start = max(moment, reminder.fired_at or moment)
        reminder.at = reminder.timing.following(start, reminder.user.profile.zone)
