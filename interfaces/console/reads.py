"""The console's queries. Each starts from a user, or from a row that was found through one."""

from collections import Counter
from datetime import datetime, time, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from assistant.queries import notifications
from orchestration import queries
from orchestration.models import Approval, DailySpend, Run, Tool, Turn
from orchestration.rules.replay import Happening, story_of
from orchestration.rules.story import Story

DAYS = 30


def run(user: User, id: str) -> Run:
    return queries.by_id(user.runs.all(), id)


def runs(user: User, q: str = "", chores: bool = False, **exactly: str) -> QuerySet[Run]:
    found = user.runs.filter(**{name: value for name, value in exactly.items() if value}).order_by("-created_at")
    by_id = queries.beginning(Run.objects.all(), q).values("pk")
    kind = ~Q(chore="") if chores else Q(chore="")
    return found.filter((kind & (Q(goal__icontains=q) | Q(answer__icontains=q))) | Q(pk__in=by_id) if q else kind)


def history(run: Run, seq: int) -> list[Happening]:
    events = run.events.filter(seq__lte=seq).order_by("seq")
    return list(map(Happening._make, events.values_list(*Happening._fields)))


def replay(events: list[Happening]) -> Story:
    return story_of(events, set(Tool.objects.filter(control=True).values_list("name", flat=True)))


def approvals(rows: QuerySet[Approval]) -> QuerySet[Approval]:
    return rows.select_related("call__task").order_by("created_at")


def pending(user: User) -> QuerySet[Approval]:
    return Approval.objects.filter(user=user, status=Approval.Status.PENDING)


def unread(user: User, seen: int) -> int:
    return pending(user)[:100].count() + notifications(user, seen)[:100].count()


def spending(user: User) -> dict[str, Any]:
    """A day's total is what its cap counts. That includes calls which left no reply, and so name no model."""
    today = timezone.localdate()
    days = [today - timedelta(days=back) for back in reversed(range(DAYS))]
    spent = {row.day: row for row in DailySpend.objects.filter(user=user, day__gte=days[0])}
    since = timezone.make_aware(datetime.combine(days[0], time()))
    ids = user.runs.values("pk")
    recent = ids.filter(ended_at=None).union(ids.filter(ended_at__gte=since))  # given an OR, SQLite reads every run
    replies = Turn.objects.filter(task__run__in=recent, created_at__gte=since).exclude(model="")
    sums = {"calls": Count("id"), "used": Sum("tokens"), "cost": Sum("cost_usd")}
    rows = list(replies.values("model", day=TruncDate("created_at")).annotate(**sums).order_by("-day", "model"))
    models: dict[str, Counter[str]] = {}
    for row in rows:
        models.setdefault(row["model"], Counter()).update({name: row[name] for name in sums if row[name] is not None})
    by_model = [{"model": model, "cost": None, **totals} for model, totals in sorted(models.items())]
    return {"days": [spent.get(day) or DailySpend(day=day) for day in days], "by_day": rows, "by_model": by_model}
