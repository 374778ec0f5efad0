from datetime import date

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from assistant.models.memory import Memory
from assistant.models.projects import Project
from assistant.models.skills import Skill


def projects(user: User) -> QuerySet[Project]:
    return Project.objects.filter(user=user).order_by("-id")


def memory_key(project: Project) -> str:
    return f"project {project.pk}"


def memories(project: Project) -> QuerySet[Memory]:
    return Memory.objects.filter(user=project.user_id, key=memory_key(project))


def skills(project: Project) -> QuerySet[Skill]:
    return Skill.objects.filter(user=project.user_id, origin=Skill.Origin.PROJECT, folder=project.path)


def today(user: User) -> date:
    return timezone.localdate(timezone=user.profile.zone)
