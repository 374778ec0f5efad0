from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from assistant.admin.base import Rows, button
from assistant.models.projects import Project
from assistant.projects import actions


@admin.register(Project)
class ProjectAdmin(Rows):
    list_display = ["id", "name", "kind", "path", "deadline", "local_only", "user"]
    list_filter = ["local_only"]
    search_fields = ["name", "path"]
    actions = [button("untrack", actions.untrack)]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # it would leave the folder watched
