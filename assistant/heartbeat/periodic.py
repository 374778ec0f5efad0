"""One heartbeat. It runs on the server, where the folders are, and with nothing to weigh it calls no model."""

import logging
from collections.abc import Callable
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from assistant.heartbeat import discoveries, morning, nudges, reflection, vitals, watch_state, watching, weighing
from assistant.models.heartbeat import Rhythm, Watch
from orchestration.models import PeriodicJob
from orchestration.store.session import DATABASE_AWAY

log = logging.getLogger(__name__)


def run() -> None:
    _apart(watching.follow_settings)
    watch_state.remove(watch_state.known() - set(Watch.objects.values_list("id", flat=True)))
    for watch in Watch.objects.filter(user__is_active=True, user__is_superuser=True).select_related("user", "run"):
        _apart(weighing.look, watch)
    for user in User.objects.filter(is_active=True).select_related("profile"):
        rhythm = Rhythm.objects.get_or_create(user=user)[0]
        _apart(nudges.give, user)
        _apart(morning.greet, rhythm)
        _apart(reflection.consider, rhythm)
        _apart(discoveries.release, user)
    PeriodicJob.objects.update_or_create(name=vitals.LAST_BEAT, defaults={"at": timezone.now()})


def _apart(step: Callable[..., None], *arguments: Any) -> None:
    """One folder or user that cannot be served must not stop the others."""
    try:
        step(*arguments)
    except DATABASE_AWAY:
        raise
    except Exception:
        log.exception("The heartbeat goes on without %s%s", step.__name__, arguments)
