"""A project is as private as its watch. Unwatching leaves it as it was, until a folder around it goes local."""

from django.contrib.auth.models import User
from django.db import transaction

from assistant.heartbeat import consent
from assistant.projects import queries


@transaction.atomic
def follow_watches(user: User) -> None:
    """Call this whenever the terms of a watch change."""
    for project in queries.projects(user).select_related("watch"):
        if project.watch:
            local_only = project.watch.agreed_to == consent.LOCAL
        else:
            local_only = project.local_only or consent.is_private(user, project.path)
        for rows in queries.projects(user).filter(pk=project.pk), queries.memories(project), queries.skills(project):
            rows.exclude(local_only=local_only).update(local_only=local_only)
