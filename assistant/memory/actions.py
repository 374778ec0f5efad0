"""Storing, changing and forgetting memories. Each keeps the indexes in step, in the same transaction."""

from datetime import datetime, timedelta
from functools import partial

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.crypto import salted_hmac

from assistant.memory import facts, meaning, queries, words
from assistant.models.memory import Forgotten, Memory, Mention, Tally, Vector
from assistant.persona import actions as persona
from assistant.queries import one
from assistant.text import storable
from orchestration import rows
from orchestration.models import Profile, Run
from orchestration.rules.errors import Refused

PAUSE = timedelta(minutes=30)  # a longer one between two episodes ends a sitting
YEARS = range(1000, 9000)


@transaction.atomic
def remember(
    user: User,
    text: str,
    layer: str,
    *,
    source: str,
    key: str = "",
    run: Run | None = None,
    at: datetime | None = None,
    local_only: bool = False,
) -> Memory:
    """A fact that is already known is returned as it is. So is a later one with the same key."""
    local_only |= bool(run and run.stays_local and source in Memory.OUTSIDE)  # it may have read what is private
    memory = Memory(user=user, text=text, layer=layer, source=source, run=run, local_only=local_only)
    memory.at = at or timezone.now()
    _check(memory)
    memory.key = key or _slot(memory)
    _take_turn(user)
    if known := _already(memory):
        return known
    _place(memory)
    memory.consolidated = layer == Memory.Layer.EPISODE or bool(key)
    memory.save()
    if memory.key:
        for old in queries.memories(user).filter(key=memory.key).exclude(pk=memory.pk):
            supersede(old, memory)
    _index(memory)
    return memory


@transaction.atomic
def edit(user: User, id: int, *, text: str | None = None, layer: str | None = None) -> Memory:
    """What the user has edited is the user's own word."""
    _take_turn(user)
    memory = one(queries.memories(user), id)
    if layer and layer != memory.layer:  # stored anew, so that what was made of a preference goes with it
        _remove(memory)
        memory.pk, memory.layer = id, layer
        _place(memory)
    else:
        _tally(memory, -1)
    memory.text = memory.text if text is None else text
    memory.source = Memory.Source.USER
    _check(memory)
    if not memory.key or memory.key.startswith("fact:"):
        memory.key = _slot(memory)
    memory.embedded, memory.consolidated = False, memory.layer == Memory.Layer.EPISODE
    memory.save()
    for index in Mention, Vector:
        index.objects.filter(memory=memory).delete()
    _index(memory)
    return memory


@transaction.atomic
def forget(user: User, id: int) -> None:
    _take_turn(user)
    memory = one(queries.memories(user), id)
    Forgotten.objects.create(user=user, digests=sorted(digests(memory.text)))
    _remove(memory)


def supersede(old: Memory, new: Memory) -> None:
    rows.update(new, replaces=old.text)
    _remove(old)


def digests(text: str) -> set[str]:
    return {salted_hmac("forgotten", term).hexdigest()[:8] for term in words.terms(text)}


def mentions(memory: Memory) -> list[dict[str, object]]:
    place = {"memory_id": memory.pk, "user_id": memory.user_id, "number": memory.number, "sitting": memory.sitting}
    return [place | {"term": term, "weight": weight} for term, weight in words.weights(memory.text).items()]


def _take_turn(user: User) -> None:
    Profile.objects.select_for_update().get(user=user)


def _check(memory: Memory) -> None:
    memory.text = facts.without_secrets(storable(memory.text, "memory", Memory.LONGEST_TEXT))
    if memory.layer not in Memory.Layer.values:
        raise Refused(f"There is no layer {memory.layer!r}: use one of {', '.join(Memory.Layer.values)}.")
    if memory.layer == Memory.Layer.PERSONA and memory.source in Memory.OUTSIDE:
        raise Refused("Only the user's own words can become a preference: use the layer knowledge.")
    if memory.at.year not in YEARS:
        raise Refused(f"The year {memory.at.year} is out of range: give one from {YEARS[0]} to {YEARS[-1]}.")


def _slot(memory: Memory) -> str:
    is_own_fact = memory.layer != Memory.Layer.EPISODE and memory.source not in Memory.OUTSIDE
    return facts.slot(memory.text) if is_own_fact else ""


def _already(new: Memory) -> Memory | None:
    """The same thing may happen twice, so an episode without a key is always new."""
    own = queries.memories(new.user)
    if new.key:
        old = own.filter(key=new.key).first()
    elif new.layer != Memory.Layer.EPISODE:
        old = own.filter(number__in=queries.worded_like(new.user, new.text), layer=new.layer, text=new.text).first()
    else:
        return None
    same = old and (old.text, old.layer, old.local_only) == (new.text, new.layer, new.local_only)
    return old if old and (same or (new.key and old.at > new.at)) else None


def _place(memory: Memory) -> None:
    last = queries.last(memory.user_id)
    memory.number = memory.sitting = last.number + 1 if last else 1
    if last and last.layer == memory.layer == Memory.Layer.EPISODE and abs(memory.at - last.at) <= PAUSE:
        memory.sitting = last.sitting


def _tally(memory: Memory, sign: int) -> None:
    tally, size = Tally.objects.filter(user=memory.user_id, layer=memory.layer), sign * len(memory.text.encode())
    if not tally.update(count=F("count") + sign, size=F("size") + size) and sign > 0:
        Tally.objects.create(user_id=memory.user_id, layer=memory.layer, count=1, size=size)


def _index(memory: Memory) -> None:
    _tally(memory, 1)
    if found := mentions(memory):
        rows.insert_values(Mention, found)
    if memory.layer == Memory.Layer.PERSONA:
        persona.learn(memory)
    transaction.on_commit(partial(meaning.changed, memory.user_id, memory.number))


def _remove(memory: Memory) -> None:
    transaction.on_commit(partial(meaning.changed, memory.user_id, memory.number, start=False))
    if Memory.objects.filter(pk=memory.pk).delete()[0]:
        _tally(memory, -1)
