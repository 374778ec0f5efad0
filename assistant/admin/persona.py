from django.contrib import admin
from django.contrib.auth.models import User

from assistant.admin.base import Rows, button
from assistant.models.persona import Habit, Rule
from assistant.persona import preferences
from assistant.queries import one


def _revoke(user: User, id: int) -> None:
    preferences.revoke(user, one(user.rules.all(), id).memory_id)


@admin.register(Rule)
class RuleAdmin(Rows):
    list_display = ["id", "memory", "enforced", "user"]
    list_filter = ["user"]
    search_fields = ["memory__text", "user__username"]
    actions = [button("revoke", _revoke)]

    def enforced(self, rule: Rule) -> str:
        return preferences.enforced(rule.memory)


@admin.register(Habit)
class HabitAdmin(Rows):
    list_display = ["id", "subject", "days", "user", "created_at"]
    list_filter = ["user"]
    search_fields = ["subject", "user__username"]
