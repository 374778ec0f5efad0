from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from assistant.admin.base import Rows
from assistant.memory import actions
from assistant.models.memory import Memory
from jarvis_project.errors import Refused


@admin.register(Memory)
class MemoryAdmin(Rows):
    """Its text can be edited, and deleting it is forgetting it."""

    list_display = ["id", "__str__", "user", "layer", "source", "local_only", "at"]
    list_filter = ["layer", "source", "local_only", "user"]
    search_fields = ["text", "user__username"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [name for name in super().get_readonly_fields(request, obj) if name != "text"]

    def save_model(self, request: HttpRequest, obj: Memory, form: forms.ModelForm, change: bool) -> None:
        try:
            if form.has_changed():
                actions.edit(obj.user, obj.pk, text=obj.text)
        except Refused as refusal:
            self.message_user(request, str(refusal), messages.ERROR)

    def delete_model(self, request: HttpRequest, obj: Memory) -> None:
        actions.forget(obj.user, obj.pk)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Memory]) -> None:
        for memory in queryset:
            self.delete_model(request, memory)
