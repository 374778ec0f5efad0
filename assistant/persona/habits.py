"""A subject asked about day after day leads to one offer of a reminder. The offer itself changes nothing."""

from collections import defaultdict
from datetime import datetime, timedelta
from statistics import median_low
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from assistant import queries
from assistant.heartbeat import discoveries
from assistant.memory import forgetting
from assistant.models.persona import Habit
from assistant.persona import subjects
from jarvis_project.config import LOCAL_MODEL

PERIOD = timedelta(days=14)
ENOUGH_DAYS = 3
MOST_REQUESTS = 500
IMPORTANCE = 3

ENGLISH = {
    "title": "You often ask about the {subject}",
    "content": "You have asked about the {subject} on {days} days in the last two weeks. Jarvis can remind you to look "
    "at it every day at {hour:02}:00. Nothing is set unless you accept.",
    "suggested_action": "Remind me every day at {hour:02}:00 to check on the {subject}.",
}
CHINESE = {
    "title": "你经常问起{subject}",
    "content": "最近两周里，你有 {days} 天问起{subject}。Jarvis 可以每天 {hour:02}:00 提醒你查看。你接受后才会设置。",
    "suggested_action": "每天 {hour:02}:00 提醒我查看{subject}。",
}


def notice(user: User, now: datetime) -> None:
    """Offer the strongest habit that has not been offered."""
    asked = _asked(user, now)
    days = {subject: len({moment.date() for moment in moments}) for subject, moments in asked.items()}
    for subject in sorted(days, key=lambda each: (-days[each], -len(asked[each]), -len(each), each)):
        if days[subject] >= ENOUGH_DAYS and not queries.reminders(user).filter(text__icontains=subject).exists():
            return _offer(user, subject, days[subject], median_low(moment.hour for moment in asked[subject]))


def _asked(user: User, now: datetime) -> dict[str, list[datetime]]:
    """When each subject came up. What was put to the local model alone stays out, since any model may read an offer."""
    recent = user.runs.filter(created_at__gte=now - PERIOD, chore="", scheduled=False, relayed=False)
    own = recent.exclude(model=LOCAL_MODEL)
    requests = own.order_by("-created_at").values_list("goal", "created_at")[:MOST_REQUESTS]
    offered, zone = set(user.habits.values_list("subject", flat=True)), user.profile.zone
    asked, forgotten = defaultdict(list), forgetting.of(user.pk)
    for goal, moment in requests:
        about = subjects.of(goal)
        if about and forgotten.stated_in(goal, moment):
            continue
        for subject in about if about.isdisjoint(offered) else ():  # or "blog post" would be offered twice
            asked[subject].append(moment.astimezone(zone))
    return asked


@transaction.atomic
def _offer(user: User, subject: str, days: int, hour: int) -> None:
    if Habit.objects.get_or_create(user=user, subject=subject, defaults={"days": days})[1]:
        wording = CHINESE if user.profile.prefers_chinese or not subject.isascii() else ENGLISH
        words: dict[str, Any] = {
            name: text.format(subject=subject, days=days, hour=hour) for name, text in wording.items()
        }
        discoveries.record(user, key=f"habit:{subject}", importance=IMPORTANCE, **words)
