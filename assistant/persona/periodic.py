from django.contrib.auth.models import User
from django.utils import timezone

from assistant.persona import habits, values


def run() -> None:
    values.current()  # so that workers on other hosts get an edit
    for user in User.objects.filter(is_active=True).select_related("profile"):
        habits.notice(user, timezone.now())
