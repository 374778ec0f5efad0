from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from assistant.admin.base import Rows, button
from assistant.heartbeat import consent, discoveries, watching
from assistant.models.heartbeat import Discovery, Rhythm, Watch


@admin.register(Watch)
class WatchAdmin(Rows):
    list_display = ["id", "path", "user", "state", "agreed_to", "local_only", "last_change_at"]
    list_filter = ["local_only", "from_settings", "user"]
    search_fields = ["path", "user__username"]
    actions = [button("unwatch", watching.unwatch)]

    def state(self, watch: Watch) -> str:
        return consent.state(watch)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Unwatching does it, and also stops the folder's background run. Deleting its user still takes it along."""
        return "/assistant/watch/" not in request.path and super().has_delete_permission(request, obj)


@admin.register(Discovery)
class DiscoveryAdmin(Rows):
    list_display = ["id", "title", "user", "kind", "importance", "acknowledged", "local_only", "created_at"]
    list_filter = ["kind", "acknowledged", "local_only", "created_at", "user"]
    search_fields = ["title", "content", "user__username"]
    actions = [button("acknowledge", discoveries.acknowledge)]


@admin.register(Rhythm)
class RhythmAdmin(Rows):
    ordering = ["user"]
    list_display = ["user", "briefing_at", "desktop", "reflected_at"]
    search_fields = ["user__username"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["user", "shown", "reflected_at"]
