"""Memories from conversations. The model is shown only the user's own words: no answer, page or file."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from assistant.memory import actions, facts, forgetting, pacing, provenance, words
from assistant.models.memory import Forgotten, Memory, Progress
from jarvis_project import config
from orchestration.models import Run, ToolCall
from orchestration.store.rows import update

TOOL = "keep_memories"
MOST_RUNS = 200
ROOM = 3000  # characters in a brief
FEWEST_TERMS = 2  # "thanks" is nothing to weigh
MOST_KEPT = 10  # in each layer
SETTLE_SECONDS = 60


@transaction.atomic
def start(user: User) -> None:
    progress = pacing.progress(user, TOOL)
    if pacing.must_wait(progress):
        return
    settled = timezone.now() - timedelta(seconds=min(config.current().think_interval_seconds, SETTLE_SECONDS))
    said, up_to = _batch(user, progress.up_to, settled)
    if not said or progress.tries >= pacing.MOST_TRIES:
        if up_to > progress.up_to:
            _advance(progress, up_to)
        return
    brief = "\n".join(f"The user said: {text}" for text in said.values())
    subject = {"up_to": up_to.isoformat(), "said": {str(run.id): text for run, text in said.items()}}
    pacing.start(progress, "Gathering memories", brief, subject, next(iter(said)).only_model)


def _batch(user: User, after: datetime, until: datetime) -> tuple[dict[Run, str], datetime]:
    """Requests that were kept to one model are gathered apart, by that model. So are those that a program relayed."""
    remembered = ToolCall.objects.filter(run=OuterRef("pk"), tool="remember", started_at__isnull=False, ok=True)
    ended = user.runs.filter(ended_at__gt=after, ended_at__lte=until, chore="").order_by("ended_at")
    said: dict[Run, str] = {}
    forgotten = None
    for run in ended.annotate(remembered=Exists(remembered))[:MOST_RUNS]:
        forgotten = forgotten or forgetting.of(user.pk)
        text = "" if run.remembered else _fit_to_read(run, forgotten)
        if len(words.terms(text)) >= FEWEST_TERMS:
            kinds = {(each.model, each.only_model, each.relayed) for each in (run, *said)}
            if len(kinds) > 1 or sum(map(len, said.values())) > ROOM:
                break
            said[run] = text
        after = run.ended_at or after
    return said, after


def _fit_to_read(run: Run, forgotten: forgetting.Filter) -> str:
    text = forgotten.clean(facts.without_secrets(provenance.own_words(run)), run.created_at, run.id)
    return " ".join(text.replace(forgetting.GAP, "").split())


def keep(background_run: Run, texts: Mapping[str, list[str]]) -> int:
    """Store what the background run reports, by layer, and say how many."""
    assert background_run.subject
    user, said = background_run.user, background_run.subject["said"]
    runs = {str(run.id): run for run in Run.objects.filter(pk__in=said)}
    unwanted = forgetting.Filter(Forgotten.objects.filter(user=user))  # with the wordings that the user has corrected
    told_again = set[forgetting.Fact]().union(
        *(unwanted.stated_in(text) - unwanted.stated_in(text, runs[key].created_at) for key, text in said.items())
    )
    kept = []
    for layer, listed in texts.items():
        for text in list(dict.fromkeys(filter(words.terms, listed)))[:MOST_KEPT]:
            if unwanted.stated_in(text) <= told_again:
                origin = max(said, key=lambda key: words.share(text, said[key]))
                kept.append((runs[origin], text, layer))
    for run, text, layer in sorted(kept, key=lambda each: each[0].created_at):
        private = run.model == config.LOCAL_MODEL
        source = Memory.Source.READING if run.relayed else Memory.Source.CONVERSATION
        if run.relayed and layer == Memory.Layer.PERSONA:
            layer = Memory.Layer.KNOWLEDGE  # which is quoted as data
        actions.remember(user, text, layer, source=source, run=run, at=run.created_at, local_only=private)
    _advance(pacing.progress(user, TOOL), datetime.fromisoformat(background_run.subject["up_to"]))
    return len(kept)


def _advance(progress: Progress, up_to: datetime) -> None:
    update(progress, up_to=up_to, tries=0)
