"""Periodic jobs, each of which begins once an interval however many workers ask."""

from datetime import datetime, timedelta

from django.utils import timezone

from orchestration.models import PeriodicJob

_last_seen: dict[str, datetime] = {}  # spares the tick a query until a job could be due


def take(name: str, seconds: float) -> bool:
    """Is it the caller's turn to run this job? The first turn comes one interval after the first time of asking."""
    now, interval = timezone.now(), timedelta(seconds=seconds)
    if name in _last_seen and _last_seen[name] <= now < _last_seen[name] + interval:
        return False
    last = _last_seen[name] = PeriodicJob.objects.get_or_create(name=name, defaults={"at": now})[0].at
    is_due = abs(now - last) >= interval  # a clock that was set back must not stop the job
    return is_due and bool(PeriodicJob.objects.filter(name=name, at=last).update(at=now))
