"""A user's quiet hours."""

from datetime import datetime

from django.contrib.auth.models import User

from assistant.models.persona import Rule
from assistant.persona import queries
from assistant.persona.windows import Window, end_of


def until(user: User, now: datetime) -> datetime | None:
    """The end of the present quiet hours, or None outside them."""
    windows = [window for rule in queries.rules(user) for window in windows_of(rule)]
    return end_of(windows, now, user.profile.zone) if windows else None


def windows_of(rule: Rule) -> list[Window]:
    return [Window(tuple(days), start, end) for days, start, end in rule.quiet]
