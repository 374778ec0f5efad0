from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from assistant.actions import reminders, todos
from assistant.models import Notification, Post, Reminder, Todo
from orchestration.browsing import Browser
from orchestration.rules.errors import Refused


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


@admin.register(Reminder)
class ReminderAdmin(Rows):
    list_display = ["id", "__str__", "user", "status", "at", "cron", "starts_run", "failures"]
    list_filter = ["status", "starts_run", ("cron", admin.EmptyFieldListFilter), "user"]
    search_fields = ["text", "user__username"]
    actions = [
        button("pause", reminders.change, status=Reminder.Status.PAUSED),
        button("resume", reminders.change, status=Reminder.Status.ACTIVE),
        button("cancel", reminders.cancel),
    ]


@admin.register(Notification)
class NotificationAdmin(Rows):
    list_display = ["id", "__str__", "user", "kind", "late", "created_at"]
    list_filter = ["kind", "late", "created_at", "user"]
    search_fields = ["text", "user__username"]


@admin.register(Todo)
class TodoAdmin(Rows):
    list_display = ["id", "title", "user", "done", "created_at"]
    list_filter = ["done", "created_at", "user"]
    search_fields = ["title", "user__username"]
    actions = [button("complete", todos.change, done=True), button("reopen", todos.change, done=False)]


@admin.register(Post)
class PostAdmin(Rows):
    list_display = ["id", "__str__", "user", "author", "parent_id", "created_at"]
    list_filter = [("role", admin.EmptyFieldListFilter), ("parent", admin.EmptyFieldListFilter), "created_at", "user"]
    search_fields = ["title", "body", "user__username"]
