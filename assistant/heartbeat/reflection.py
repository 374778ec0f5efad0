"""Stepping back when nothing is changing, to see what recent discoveries add up to."""

from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from assistant import notices, queries
from assistant.heartbeat import consent, context, discoveries, watching
from assistant.heartbeat.weighing import TOOL
from assistant.models.heartbeat import Discovery, Rhythm, Watch
from jarvis_project import config
from orchestration.actions import background_runs
from orchestration.rules.states import RunStatus
from texts.display import clip

TITLE = "Reflection"
ASK = "No file has changed. Step back: is there a pattern, a risk or a next step that the user has not been told?"
FEWEST = 2  # one discovery adds up to nothing more than itself
TODOS = 10


@transaction.atomic
def consider(rhythm: Rhythm) -> None:
    user, now, settings = rhythm.user, timezone.now(), config.current()
    watches = [watch for watch in watching.of(user) if consent.state(watch) == "watching"]
    if now - rhythm.reflected_at < timedelta(seconds=settings.self_reflect_interval):
        return
    if any(watch.pending for watch in watches) or not _may_try(user, now):
        return
    started = False
    for model in dict.fromkeys([settings.model, config.LOCAL_MODEL]):
        seen = [watch for watch in watches if consent.model(watch.local_only) == model]
        is_forced = settings.always_reflect and model == settings.model and user.is_superuser
        if model and (is_forced or _has_news(user, seen, model)):
            started |= _start(user, seen, model)
    if started:
        Rhythm.objects.filter(pk=user.pk).update(reflected_at=now)


def _has_news(user: User, watches: list[Watch], model: str) -> bool:
    """Since this model last reflected, and leaving out a reflection that failed."""
    changes = (
        [each for each in context.told(user, watches, model) if each.kind == Discovery.Kind.CHANGE] if watches else []
    )
    if len(changes) < FEWEST:
        return False
    since = background_runs.of(user).filter(created_at__gt=changes[FEWEST - 1].created_at, chore=TOOL, model=model)
    return not since.filter(subject__has_key="folder").exclude(status=RunStatus.FAILED).exists()


def _may_try(user: User, now: datetime) -> bool:
    recent = background_runs.of(user).filter(
        created_at__gt=now - timedelta(days=1), chore=TOOL, subject__has_key="folder"
    )
    last = list(recent.order_by("-created_at").defer("goal")[: Watch.MOST_FAILURES])
    if sum(run.status == RunStatus.FAILED for run in last) < Watch.MOST_FAILURES:
        return all(run.ended for run in last)
    title = notices.phrase("unreflective", user)
    content = notices.phrase("unreflective.more", user, count=len(last), why=clip(last[0].error, 300))
    is_local = last[0].model == config.LOCAL_MODEL
    discoveries.record(
        user, key=f"unreflective {now.date()}", title=title, content=content, importance=4, local_only=is_local
    )
    return False


def _start(user: User, watches: list[Watch], model: str) -> bool:
    undone = queries.todos(user).filter(done=False, local_only__in=[False, model == config.LOCAL_MODEL])
    todos = "".join(f"\n- {clip(todo.title, 120)}" for todo in undone[:TODOS])
    brief = "\n\n".join(filter(None, [context.describe(user, watches, model), todos and f"To-dos:{todos}", ASK]))
    subject = {"folder": watches[0].path if len(watches) == 1 else ""}
    return bool(background_runs.start(user, TOOL, TITLE, brief, subject=subject, model=model))
