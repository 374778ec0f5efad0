"""What a person does with skills. Each looks at the folder first, so a change there needs no restart."""

from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from assistant.models.skills import Skill
from assistant.skills import bundle, folder, manifest, queries, trust
from jarvis_project.errors import Conflict, Forbidden, Refused
from orchestration.models import Profile
from orchestration.store.rows import update


def listed(user: User) -> QuerySet[Skill]:
    folder.refresh(user)
    return queries.skills(user)


def current(user: User, key: str | int) -> Skill:
    name = queries.one(user, key).name if isinstance(key, int) else key
    folder.refresh(user, name)
    return queries.one(user, name)


def is_taken(user: User, name: str) -> bool:
    on_disk = folder.names_on_disk() if user.is_superuser else []
    return user.skills.filter(name__iexact=name).exists() or name.lower() in map(str.lower, on_disk)


class Checked(NamedTuple):
    name: str
    files: bundle.Files
    described: manifest.Manifest


def check(user: User, files: bundle.Files, name: str = "") -> Checked:
    """Reading a manifest can be slow, so call this before any transaction."""
    described = manifest.parse(bundle.checked(files))
    name = manifest.check_name(name or str(manifest.split(files)[0].get("name", "")))
    if (described.scripts or described.server) and not user.is_superuser:
        raise Forbidden("Only the owner may have a skill with code. Leave out its scripts and its server.")
    return Checked(name, files, described)


def add(user: User, files: bundle.Files, name: str = "", **fields: Any) -> Skill:
    return keep(user, check(user, files, name), **fields)


@transaction.atomic
def keep(user: User, checked: Checked, **fields: Any) -> Skill:
    """Nothing of it runs here. The owner's skill gets its folder once the row is committed."""
    name, files, described = checked
    Profile.objects.select_for_update().get(user=user)  # additions take turns
    if is_taken(user, name):
        raise Conflict(f"There is already a skill called {name}. Remove it, or choose another name.")
    if user.skills.count() >= folder.MOST_SKILLS:
        raise Refused(f"You have {folder.MOST_SKILLS} skills, which is the most. Remove one first.")
    skill = Skill.objects.create(user=user, name=name, **fields)
    transaction.on_commit(lambda: folder.refresh(user, name), robust=True)
    folder.store(skill, files, described=described)
    return skill


def approve(user: User, key: str | int, hash: str) -> Skill:
    return trust.approve(user, current(user, key), hash)


def switch(user: User, key: str | int, *, enabled: bool) -> Skill:
    """Switching a skill on approves nothing."""
    skill = current(user, key)
    update(skill, enabled=enabled)
    if enabled and skill.state == Skill.State.SANDBOX:
        trust.test_soon(skill)
    return skill


def retest(user: User, key: str | int) -> Skill:
    skill = current(user, key)
    if not skill.can_be_tested:
        raise Refused(f"{skill.name} has no test to run.")
    if not skill.enabled:
        raise Conflict(f"{skill.name} is switched off, so nothing of it runs. Switch it on first.")
    trust.test_soon(skill)
    return skill


def remove(user: User, key: str | int) -> None:
    folder.discard(current(user, key))
