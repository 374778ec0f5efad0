"""A project is as private as its watch. It lasts no longer than its watch either."""

from django.contrib.auth.models import User
from django.db import transaction

from assistant.heartbeat import consent
from assistant.memory import actions as memories
from assistant.models.heartbeat import Watch
from assistant.models.projects import Project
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


def drop_projects(watch: Watch) -> None:
    """Their skills are switched off and not deleted, since the owner may have worked on them."""
    for project in watch.projects.all():
        queries.skills(project).update(enabled=False)
        drop(project)


def drop(project: Project) -> None:
    for memory in queries.memories(project):
        memories.forget(project.user, memory.pk)
    project.delete()
