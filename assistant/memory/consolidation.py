"""A new fact supersedes the one it contradicts. Code finds the likely pairs, and a model judges them."""

from django.contrib.auth.models import User
from django.db import transaction

from assistant.memory import actions, pacing, queries, recall
from assistant.models.memory import Memory
from jarvis_project import config
from jarvis_project.errors import Refused
from orchestration.models import Run
from orchestration.store.rows import update
from texts.display import as_text

TOOL = "drop_outdated"
MOST_FACTS = 50
MOST_PAIRS = 10
RIVALS = 3
LONGEST = 500  # a longer memory says too much for one fact to supersede it


def start(user: User) -> None:
    waiting = list(queries.memories(user).filter(consolidated=False).reverse()[:MOST_FACTS])
    if not waiting:
        return
    with transaction.atomic():
        if pacing.must_wait(pacing.progress(user, TOOL)):
            return
    pairs: list[tuple[Memory, Memory]] = []
    for new in waiting:  # outside a transaction, since the embedder writes as it answers
        if len(pairs) >= MOST_PAIRS:
            break
        rivals = _rivals(new)
        if rivals:
            pairs += [(old, new) for old in rivals]
        else:
            Memory.objects.filter(pk=new.pk, text=new.text).update(consolidated=True)
    if pairs:
        _ask(user, pairs)


def _rivals(new: Memory) -> list[Memory]:
    """What was read somewhere never displaces what the user said."""
    if len(new.text) > LONGEST:
        return []
    alike = recall.search(new.user, new.text, 20, local=new.local_only)
    return [
        old
        for old in alike
        if old.layer != Memory.Layer.EPISODE
        and not old.key  # code keeps these up to date
        and (old.layer == new.layer or old.layer != Memory.Layer.PERSONA)
        and (old.source in Memory.OUTSIDE or new.source not in Memory.OUTSIDE)
        and (old.at, old.pk) < (new.at, new.pk)
        and len(old.text) <= LONGEST
    ][:RIVALS]


@transaction.atomic
def _ask(user: User, pairs: list[tuple[Memory, Memory]]) -> None:
    progress = pacing.progress(user, TOOL)
    private = pairs[0][1].local_only
    pairs = [(old, new) for old, new in pairs if new.local_only == private]
    if progress.tries >= pacing.MOST_TRIES:
        Memory.objects.filter(pk__in=[new.pk for _, new in pairs]).update(consolidated=True)
        update(progress, tries=0)
    elif not pacing.must_wait(progress):
        lines = [f"{n}. {as_text({'old': old.text, 'new': new.text})}" for n, (old, new) in enumerate(pairs, 1)]
        subject = [[[each.pk, each.text] for each in pair] for pair in pairs]
        model = config.LOCAL_MODEL if private else ""
        pacing.start(progress, "Consolidating memories", "\n".join(lines), subject, model)


def settle(run: Run, outdated: list[int]) -> int:
    """Supersede the old memory of each of these pairs, and say how many. One edited or told again meanwhile stays."""
    assert run.subject
    if not all(1 <= number <= len(run.subject) for number in outdated):
        raise Refused(f"Give only numbers from 1 to {len(run.subject)}.")
    dropped = 0
    for number, pair in enumerate(run.subject, 1):
        old, new = (queries.memories(run.user).filter(pk=id, text=text).first() for id, text in pair)
        if new:
            update(new, consolidated=True)
        if old and new and number in outdated and old.at <= new.at:
            actions.supersede(old, new)
            dropped += 1
    update(pacing.progress(run.user, TOOL), tries=0)
    return dropped
