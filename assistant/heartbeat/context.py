"""What a background run is told besides the news: the projects concerned, and what the user has heard already."""

from collections.abc import Sequence

from django.contrib.auth.models import User

from assistant.heartbeat import discoveries
from assistant.heartbeat.masking import mask
from assistant.models.heartbeat import Discovery, Watch
from assistant.models.projects import Project
from jarvis_project import config
from texts.display import clip

SEARCHED, TOLD, PROJECTS, ITEMS = 200, 6, 5, 6


def told(user: User, watches: Sequence[Watch], model: str) -> list[Discovery]:
    """The latest that this model may see, about these folders or about none."""
    folders = {"", *(watch.path for watch in watches)}
    allowed = [
        each
        for each in discoveries.of(user)[:SEARCHED]
        if each.folder in folders
        and each.kind != Discovery.Kind.BRIEFING
        and (model == config.LOCAL_MODEL or not each.local_only)
    ]
    return discoveries.still_remembered(user, allowed)[:TOLD]


def describe(user: User, watches: Sequence[Watch], model: str) -> str:
    lines = [f"The user's language is {user.profile.language}."] if user.profile.language else []
    projects = Project.objects.filter(user=user, watch__in=watches).order_by("-id")
    for project in (projects if model == config.LOCAL_MODEL else projects.filter(local_only=False))[:PROJECTS]:
        lines.append(mask(f"Project: {project.name} ({project.kind}). {clip(project.state, 300)}").strip())
        lines += [f"- Deadline: {project.deadline}"] if project.deadline else []
        lines += [f"- Open: {clip(mask(item), 120)}" for item in project.open_items[:ITEMS]]
    heard = told(user, watches, model)
    if heard:
        lines += [
            "\nAlready told, so do not repeat:",
            *(f"- {each.title}: {clip(each.content, 200)}" for each in heard),
        ]
    return "\n".join(lines).strip()
