"""Exploring, and keeping track of the projects that the owner confirms."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from assistant.heartbeat import watching
from assistant.memory import actions as memories
from assistant.models.heartbeat import Watch
from assistant.models.projects import Project, Welcome
from assistant.projects import explorer, fingerprints, privacy, queries
from assistant.queries import one
from assistant.skills import factory, folder
from jarvis_project.errors import Conflict, Forbidden, Refused
from jarvis_project.secrets import redact
from orchestration import hosts

FROM_NOTES = ("name", "state", "open_items", "deadline")
TOO_COMMON = re.compile(r"[a-z\d]{1,2}|.|src|app|api|code|main|docs?|site|web|test|new|work|project|项目")


def explore(user: User, path: str) -> list[dict[str, Any]]:
    """The projects under a folder, each with what Jarvis would track. Nothing is stored."""
    _require_owner(user)
    language = "zh" if user.profile.prefers_chinese else "en"
    tracked, kinds = set(queries.projects(user).values_list("path", flat=True)), fingerprints.kinds()
    words = {
        name: {"kind_name": kind.label[language], "suggestion": kind.track[language]} for name, kind in kinds.items()
    }
    found = explorer.explore(path, queries.today(user))
    return redact([vars(each) | words[each.kind] | {"tracked": each.path in tracked} for each in found])


def confirm(user: User, path: str, *, agreed_to: str, local_only: bool = False) -> Project:
    """Remember a project, watch it and draft its skill. `agreed_to` is who the owner was told would see it."""
    _require_owner(user)
    found = explorer.examine(path, queries.today(user))
    known = Watch.objects.filter(user=user, path=found.path).first()
    if known and known.local_only and not local_only:
        raise Conflict(f"{found.path} is kept to the local model. To change that, untrack or unwatch it first.")
    watch = watching.watch(user, found.path, local_only=local_only, agreed_to=agreed_to)  # its first scan is slow
    fields = _fields(found) | {"kind": found.kind, "watch": watch}
    with transaction.atomic():
        project, is_new = Project.objects.update_or_create(
            user=user, path=found.path, defaults=fields, create_defaults=fields | {"owns_watch": not known}
        )
        if is_new:
            queries.skills(project).update(enabled=True)  # unwatching switched it off
        factory.draft_for_project(project)
        privacy.follow_watches(user)
        project.refresh_from_db()
        remember(project)
    return project


@transaction.atomic
def untrack(user: User, id: int) -> None:
    """Undo `confirm`. A folder that was watched before stays watched."""
    project = one(queries.projects(user), id)
    skills = list(queries.skills(project))
    if project.watch_id and project.owns_watch:
        watching.unwatch(user, project.watch_id)  # which drops the project
    else:
        watching.give_up(user, project.path)
        privacy.drop(project)
    for skill in skills:
        folder.discard(skill)


def refresh(projects: Iterable[Project]) -> None:
    """Read their notes again. One whose folder is out of reach, as on an unplugged disk, stays as it was."""
    for project in projects if hosts.on_server() else ():
        with suppress(Refused):
            folder, kind = explorer.opened(project.path), fingerprints.kinds()[project.kind]
            fields = _fields(explorer.describe(folder, kind, 1, queries.today(project.user)))
            if folder.path == project.path and any(getattr(project, name) != fields[name] for name in fields):
                _update(project, fields)


def remember(project: Project) -> None:
    """Only what it is and where. Its state is read afresh whenever it is asked about."""
    label = fingerprints.kinds()[project.kind].label
    text = f'The user has a {label["en"]} ({label["zh"]}) called "{project.name}", in {project.path}.'
    key = queries.memory_key(project)
    memories.remember(project.user, text, "project", source="project", key=key, local_only=project.local_only)


def offer_to_explore(user: User) -> bool:
    """True once, for an owner who has no project yet."""
    return user.is_superuser and Welcome.objects.get_or_create(user=user)[1] and not user.projects.exists()


@transaction.atomic
def _update(project: Project, fields: dict[str, Any]) -> None:
    renamed = fields["name"] != project.name
    vars(project).update(fields)
    if Project.objects.filter(pk=project.pk).update(**fields) and renamed and queries.memories(project):
        remember(project)


def _fields(found: explorer.Found) -> dict[str, Any]:
    own = (word.casefold() for word in (found.name, re.split("[:：]", found.name)[0], Path(found.path).name))
    triggers = [*fingerprints.kinds()[found.kind].triggers, *(word for word in own if not TOO_COMMON.fullmatch(word))]
    fields = {name: value for name, value in asdict(found).items() if name in FROM_NOTES}
    return redact(fields | {"triggers": list(dict.fromkeys(filter(None, triggers)))})


def _require_owner(user: User) -> None:
    if not user.is_superuser:
        raise Forbidden("Only the owner may explore or track the server's folders.")
