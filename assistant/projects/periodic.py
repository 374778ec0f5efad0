from assistant.models.projects import Project
from assistant.projects import actions


def run() -> None:
    actions.refresh(Project.objects.select_related("user__profile"))
