"""Passing time counts as news. Code notices it, so a nudge costs no model call."""

from datetime import date, timedelta

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from assistant import notices
from assistant.heartbeat import consent, discoveries, watch_state
from assistant.models.heartbeat import Watch
from assistant.models.projects import Project

BLOGS = ("zola", "hugo", "jekyll")
QUIET_DAYS = 5
WARNINGS = {0: 5, 1: 5, 3: 4, 7: 3}  # the importance of a deadline that is at most so many days away


def deadlines(user: User, today: date) -> QuerySet[Project]:
    near = Project.objects.filter(user=user, deadline__range=(today, today + timedelta(days=max(WARNINGS))))
    return near.order_by("deadline")


def give(user: User) -> None:
    now, zone = timezone.now(), user.profile.zone
    today = timezone.localdate(now, zone)
    for project in deadlines(user, today):
        days = ((project.deadline or today) - today).days
        warning = min(limit for limit in WARNINGS if limit >= days)
        title = f"deadline.{days}" if days < 2 else "deadline"
        _nudge(project, "deadline", title, WARNINGS[warning], warning, days=days, date=project.deadline)
    silent = Project.objects.filter(user=user, kind__in=BLOGS, watch__last_change_at__lte=now - timedelta(QUIET_DAYS))
    for project in silent.select_related("watch"):
        watch = project.watch
        if watch and watch.last_change_at and _is_up_to_date(watch):
            since = timezone.localdate(watch.last_change_at, zone)
            _nudge(project, "quiet", "quiet", 3, 0, days=(now - watch.last_change_at).days, date=since)


def _is_up_to_date(watch: Watch) -> bool:
    """A folder with changes that have yet to be read may not be quiet at all."""
    return consent.state(watch) == "watching" and watch_state.last_change(watch.pk) in (0, watch.noted)


def _nudge(project: Project, notice: str, title: str, importance: int, stage: int, **details: object) -> None:
    user, key = project.user, f"{notice} {project.path} {details['date']} {stage}"
    if not discoveries.is_recorded(user, key):
        discoveries.record(
            user,
            key=key,
            title=notices.phrase(title, user, name=project.name, **details),
            content=notices.phrase(f"{notice}.more", user, open=len(project.open_items), **details),
            importance=importance,
            suggested_action=notices.phrase(f"{notice}.action", user, **details),
            folder=project.path,
            local_only=project.local_only,
        )
