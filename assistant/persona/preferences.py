"""The user's side of preferences: adding, revoking, and seeing what is enforced."""

from django.contrib.auth.models import User

from assistant.memory import actions as memories
from assistant.models.memory import Memory
from assistant.persona import queries, quiet
from assistant.queries import one

LANGUAGES = {"en": "English", "zh": "中文"}


def add(user: User, text: str) -> Memory:
    return memories.remember(user, text, Memory.Layer.PERSONA, source=Memory.Source.USER)


def revoke(user: User, id: int) -> None:
    memories.forget(user, one(queries.preferences(user), id).pk)


def enforced(preference: Memory, chinese: bool = False) -> str:
    """What code does about it, in words; or "" if it is left to the model."""
    rule = getattr(preference, "rule", None)
    if not rule:
        return ""
    hours = "; ".join(window.describe(chinese) for window in quiet.windows_of(rule))
    labels = ("免打扰：", "语言：") if chinese else ("Quiet hours: ", "Language: ")
    parts = zip(labels, (hours, LANGUAGES.get(rule.language, "")), strict=True)
    return ". ".join(label + value for label, value in parts if value)
