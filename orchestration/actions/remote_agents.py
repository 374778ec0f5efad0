"""Remote agents joining, showing that they are alive, and going."""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from jarvis_project import config
from jarvis_project.errors import Conflict, Forbidden, Refused
from jarvis_project.secrets import redact
from orchestration.actions import accounts, recovery
from orchestration.models import Assignment, RemoteAgent, Role, Token

REVOKED_ARE_SHOWN = timedelta(days=1)


def patience() -> timedelta:
    """The silence after which an agent is offline."""
    return timedelta(seconds=config.current().agent_offline_seconds)


def heartbeat_interval() -> timedelta:
    return patience() / 3


@transaction.atomic
def invite(owner: User, roles: list[str], life: timedelta) -> tuple[Token, str]:
    """A join token. Its roles exist from now on, so a plan can wait for their first agent."""
    names = [_remote_role(name).name for name in dict.fromkeys(roles)]
    return accounts.issue_token(owner, Token.Kind.JOIN, roles=names, expires_at=timezone.now() + life)


@transaction.atomic
def register(user: User, invitation: Token | None, name: str, role: str, description: str) -> tuple[RemoteAgent, str]:
    if invitation and role not in invitation.roles:
        raise Forbidden(f"This join token is not for the role {role!r}, but for: {', '.join(invitation.roles)}.")
    RemoteAgent.objects.filter(token=None, seen_at__lt=Now() - REVOKED_ARE_SHOWN).delete()
    token, secret = accounts.issue_token(user, Token.Kind.AGENT)
    details = redact({"name": name, "description": description})
    return RemoteAgent.objects.create(role=_remote_role(role), token=token, seen_at=Now(), **details), secret


def _remote_role(name: str) -> Role:
    first = {"remote": True, "category": "remote", "description": "Works on another machine."}
    try:
        Role(name=name, **first).clean_fields()
    except ValidationError as error:
        raise Refused(f"{name[:60]!r} is no name for a role. {' '.join(error.messages)}") from None
    role, _ = Role.objects.get_or_create(name=name, defaults=first)
    if not role.remote:
        raise Conflict(f"The role {name} is served by Jarvis's own workers. Choose another name.")
    return role


def hear_from(agent: RemoteAgent) -> None:
    unrevoked = RemoteAgent.objects.filter(pk=agent.pk, token__isnull=False)
    agent.online = bool(unrevoked.update(online=True, seen_at=Now()))


def heartbeat(agent: RemoteAgent, working_on: Collection[UUID]) -> list[UUID]:
    """The tasks that the agent must abandon. One that it does not say it is working on is named only once."""
    kept, lost = set(), set(working_on)
    for assignment in agent.assignments.select_related("task"):
        if assignment.stands and not assignment.task.interrupted:
            kept.add(assignment.task_id)
        else:
            withdraw(assignment)
            lost.add(assignment.task_id)
    agent.assignments.filter(task__in=working_on).update(sent_at=None)
    return sorted(lost - kept)


def withdraw(assignment: Assignment) -> None:
    """The agent is about to be told that the task is no longer its own."""
    if assignment.stands:
        recovery.recover(assignment.task, crashed=False)
    Assignment.objects.filter(pk=assignment.pk, lease=assignment.lease).delete()


def revoke(agent: RemoteAgent) -> None:
    """End the agent's token. Its tasks go to the others at once."""
    with transaction.atomic():
        RemoteAgent.objects.filter(pk=agent.pk).update(online=False)
        Token.objects.filter(agent=agent).delete()
    release_tasks_of_the_absent()


def silent() -> QuerySet[RemoteAgent]:
    return RemoteAgent.objects.filter(online=True, seen_at__lt=Now() - patience())


def take_silent_for_offline() -> None:
    silent().update(online=False)


def release_tasks_of_the_absent() -> None:
    held = Assignment.objects.filter(agent__online=False, task__worker_id=F("agent_id"))
    for assignment in held.select_related("task", "agent"):
        recovery.recover(assignment.task, crashed=assignment.agent.status == "offline")
