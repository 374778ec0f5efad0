"""Recording a discovery, telling its user, and acting on it."""

import unicodedata
from hashlib import sha256
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from assistant import queries
from assistant.channels import outbox
from assistant.heartbeat import consent
from assistant.memory import actions as memory
from assistant.models import Notification
from assistant.models.heartbeat import Discovery
from assistant.models.memory import Memory
from assistant.persona import quiet
from assistant.text import storable
from jarvis_project import config
from jarvis_project.errors import Refused
from jarvis_project.secrets import redact
from orchestration.actions import background_runs, runs
from orchestration.models import Run
from texts.display import headline

REMEMBERED = 600  # characters
BATCH = 500


def of(user: User, *, today: bool = False, unread: bool = False) -> QuerySet[Discovery]:
    found = Discovery.objects.filter(user=user).order_by("-id")
    if today:
        found = found.filter(created_at__gte=background_runs.midnight(user))
        found = found.filter(id__gte=found.order_by("created_at").values("id")[:1])  # or the order by id reads them all
    return found.filter(acknowledged=False) if unread else found


def digest(key: str) -> str:
    return sha256(key.encode(errors="replace")).hexdigest()


def is_recorded(user: User, key: str) -> bool:
    return of(user).filter(key=digest(key)).exists()


@transaction.atomic
def record(
    user: User,
    *,
    key: str,
    title: str,
    content: str,
    importance: int,
    suggested_action: str = "",
    folder: str = "",
    kind: str = Discovery.Kind.NOTICE,
    local_only: bool = False,
    run: Run | None = None,
) -> Discovery | None:
    """None if that key was already recorded. With the default `kind`, it is shown as something that code noticed."""
    content, action = redact(content).strip(), _plain(suggested_action)
    fields: dict[str, Any] = {
        "title": headline(" ".join(redact(title).split()), Discovery.LONGEST_TITLE),
        "content": content if len(content) <= Discovery.LONGEST_CONTENT else content[: Discovery.LONGEST_CONTENT] + "…",
        "suggested_action": action and storable(action, "suggested action", Discovery.LONGEST_ACTION),
        "local_only": local_only or consent.is_private(user, folder),
        "held": importance >= config.current().min_importance,
    }
    fields |= {"kind": kind, "importance": importance, "folder": folder, "run": run}
    found, is_new = Discovery.objects.get_or_create(user=user, key=digest(key), defaults=fields)
    if not is_new:
        return None
    text = f"{found.title}: {found.content}"[:REMEMBERED]
    memory.remember(
        user, text, "episode", source="discovery", key=_memory_key(found.pk), run=run, local_only=found.local_only
    )
    release(user)
    return found


def _plain(action: str) -> str:
    """A click agrees to what was shown, so nothing in it may be invisible."""
    shown = (each for each in " ".join(action.split()) if unicodedata.category(each) not in ("Cc", "Cf"))
    return "".join(shown).strip()


def _memory_key(id: int) -> str:
    return f"discovery {id}"


@transaction.atomic
def release(user: User) -> None:
    """A notification is made only once it may be shown, so whatever delivers them need know no quiet hours."""
    held = Discovery.objects.filter(user=user, held=True).order_by("id")
    if not held.exists() or quiet.until(user, timezone.now()):
        return
    for found in held.select_for_update():
        if not found.acknowledged:
            news = Notification(user=user, kind=Notification.Kind.DISCOVERY, text=f"{found.title}\n{found.content}")
            outbox.notify([news], private=found.local_only)
        held.filter(pk=found.pk).update(held=False)


def still_remembered(user: User, found: list[Discovery]) -> list[Discovery]:
    """One whose memory has been forgotten is still listed, but is never again given to a model."""
    held = set(_memories(user, [each.pk for each in found]).values_list("key", flat=True))
    return [each for each in found if _memory_key(each.pk) in held]


def _memories(user: User, ids: list[int]) -> QuerySet[Memory]:
    """Without those that the user has edited, and so made their own."""
    return Memory.objects.filter(user=user, key__in=map(_memory_key, ids), source=Memory.Source.DISCOVERY)


def _within(root: str | Path) -> Q:
    return Q(folder=str(root)) | Q(folder__startswith=f"{root}/")


def _with_derived(user: User, there: QuerySet[Discovery]) -> list[int]:
    """Their ids, and those of the later reflections and briefings, which may have drawn on them."""
    ids = list(there.order_by("id").values_list("id", flat=True))
    derived = of(user).filter(folder="", kind__in=[Discovery.Kind.REFLECTION, Discovery.Kind.BRIEFING])
    return [*ids, *derived.filter(id__gt=ids[0]).values_list("id", flat=True)] if ids else []


def keep_local(user: User, root: Path) -> None:
    public = of(user).filter(local_only=False)
    for id in _with_derived(user, public.filter(_within(root))):
        Memory.objects.filter(user=user, key=_memory_key(id)).update(local_only=True)
        public.filter(pk=id).update(local_only=True)


def withdraw(user: User, root: str) -> None:
    """Delete the memories of what was discovered in a folder, but for the folders in it that are still watched."""
    there = of(user).filter(_within(root))
    for inner in user.watches.filter(path__startswith=f"{root}/"):
        there = there.exclude(_within(inner.path))
    ids = _with_derived(user, there)
    for start in range(0, len(ids), BATCH):
        memory.discard(user, _memories(user, ids[start : start + BATCH]))


def acknowledge(user: User, id: int) -> Discovery:
    of(user).filter(pk=id).update(acknowledged=True)
    return queries.one(of(user), id)


@transaction.atomic
def act(user: User, id: int) -> Run:
    """Start the suggested action. Only a person calls this, and a second click gets the same run."""
    found = queries.one(of(user).select_for_update(), id)
    if found.action_run:
        return found.action_run
    if not found.suggested_action:
        raise Refused(f"Discovery {id} suggests no action.")
    model = config.LOCAL_MODEL if found.local_only else ""
    run = runs.submit(user, found.suggested_action, folder=found.folder, model=model)
    of(user).filter(pk=id).update(action_run=run, acknowledged=True)
    return run
