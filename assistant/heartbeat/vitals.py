"""The companion's part of the vital signs."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Count, Q

from assistant.heartbeat import consent, discoveries, watching
from assistant.memory import queries as memory
from assistant.skills import queries as skills
from orchestration.actions import background_runs
from orchestration.models import PeriodicJob

LAST_BEAT = "heartbeat ended"


def of(user: User) -> dict[str, Any]:
    since = background_runs.midnight(user)
    counts = {"today": Count("id"), "unread_today": Count("id", filter=Q(acknowledged=False))}
    background = background_runs.of(user).filter(created_at__gte=since).count()
    states = [consent.state(watch) for watch in watching.of(user).defer("pending")]
    return {
        "heartbeat": {
            "last_at": PeriodicJob.objects.filter(name=LAST_BEAT).values_list("at", flat=True).first(),
            "watching": states.count("watching"),
            "stopped": len(states) - states.count("watching"),
            "tokens_left_today": max(background_runs.left_today(user).tokens, 0),
        },
        "discoveries": discoveries.of(user).filter(created_at__gte=since).aggregate(**counts),
        "skills": {"active": skills.active(user).count()},
        "memory": memory.usage(user),
        "activity": {"requests": user.runs.filter(created_at__gte=since).count() - background, "chores": background},
    }
