"""A project is as private as its watch. Unwatching leaves it as it was."""

from django.contrib.auth.models import User
from django.db import transaction

from assistant.heartbeat import consent
from assistant.projects import queries


@transaction.atomic
def follow_watches(user: User) -> None:
    """Call this whenever the terms of a watch change."""
    for project in queries.projects(user).exclude(watch=None).select_related("watch"):
        local_only = bool(project.watch and project.watch.agreed_to == consent.LOCAL)
        for rows in queries.projects(user).filter(pk=project.pk), queries.memories(project), queries.skills(project):
            rows.exclude(local_only=local_only).update(local_only=local_only)
