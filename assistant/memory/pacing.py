"""When one of memory's background runs may start: never two at once, and not over and over if it fails."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from assistant.models.memory import Progress
from jarvis_project.errors import Conflict
from orchestration.actions import background_runs, steering
from orchestration.models import Run
from orchestration.rules.states import RunStatus
from orchestration.store.rows import update

LOOK_BACK = timedelta(days=7)  # at the first turn
TRIES = 3  # after these, each waits for a request to complete, which shows that the model works again
MOST_TRIES = 6  # after these, the fault lies with the batch, and it is passed over


def progress(user: User, tool: str) -> Progress:
    """Locked until the transaction ends."""
    first = {"up_to": timezone.now() - LOOK_BACK}
    return Progress.objects.select_for_update().get_or_create(user=user, chore=tool, defaults=first)[0]


def must_wait(progress: Progress) -> bool:
    run = progress.run
    if not run:
        return False
    since = Run.objects.filter(user=progress.user_id, chore="", status=RunStatus.COMPLETED)
    return not run.ended or (
        TRIES <= progress.tries < MOST_TRIES and not since.filter(ended_at__gt=run.ended_at).exists()
    )


def call_off(user: User) -> None:
    """Cancel the background runs under way, whose briefs may hold what has just been forgotten. They start afresh."""
    for each in Progress.objects.filter(user=user).select_related("run"):
        if each.run and not each.run.ended:
            with suppress(Conflict):
                steering.cancel(each.run)
                Progress.objects.filter(pk=each.pk, run=each.run).update(tries=max(each.tries - 1, 0))


def start(progress: Progress, title: str, brief: str, subject: Any, model: str = "") -> None:
    run = background_runs.start(progress.user, progress.chore, title, brief, subject=subject, model=model)
    if run:
        update(progress, run=run, tries=progress.tries + 1)
