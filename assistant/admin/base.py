from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from jarvis_project.errors import Refused
from orchestration.browsing import Browser


class Rows(Browser):
    """Rows are changed by actions, which hold the rules, and so not by forms."""

    ordering = ["-id"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [field.name for field in self.opts.fields]


def button(name: str, action: Callable[..., Any], **arguments: Any) -> Callable[..., None]:
    def apply(rows_admin: Rows, request: HttpRequest, rows: QuerySet[Any]) -> None:
        for row in rows:
            try:
                action(row.user, row.pk, **arguments)
            except Refused as refusal:
                rows_admin.message_user(request, str(refusal), messages.ERROR)

    apply.__name__ = name
    return admin.action(apply, permissions=["change"], description=f"{name.title()} selected %(verbose_name_plural)s")
