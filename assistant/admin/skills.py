from django.contrib import admin

from assistant.admin.base import Rows, button
from assistant.models.skills import Skill
from assistant.skills import actions


@admin.register(Skill)
class SkillAdmin(Rows):
    """There is no button to approve, since an approval names the files that a person read: see /skills."""

    list_display = ["id", "name", "user", "state", "enabled", "origin", "uses", "successes", "tested_at"]
    list_filter = ["state", "enabled", "origin", "user"]
    search_fields = ["name", "description", "user__username"]
    actions = [
        button("enable", actions.switch, enabled=True),
        button("disable", actions.switch, enabled=False),
        button("test", actions.retest),
        button("remove", actions.remove),
    ]

    def has_delete_permission(self, request: object, obj: object = None) -> bool:
        return False  # the folder would bring the row back
