"""Showing the owner's notifications on the server's desktop, each at most once.

It uses the system's own command. Apprise would need PyGObject or terminal-notifier, which few machines have.
"""

import html
import logging
import os
import shutil
import subprocess
import sys
from datetime import timedelta
from functools import cache

from django.contrib.auth.models import User
from django.utils import timezone

from assistant import queries
from assistant.models import Notification
from assistant.models.heartbeat import Rhythm
from orchestration.store.rows import prepared
from texts.display import headline, visible

log = logging.getLogger(__name__)

MOST_AT_ONCE = 3
STALE = timedelta(minutes=10)
_APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
_newest = prepared(lambda: Notification.objects.order_by("-id").values_list("id")[:1])
_seen: list[tuple[int]] = []


@cache
def command() -> list[str]:
    """What takes a title and a body. Empty if there is no desktop."""
    if sys.platform == "darwin":
        return ["/usr/bin/osascript", "-e", _APPLESCRIPT, "--"]
    has_session = any(map(os.environ.get, ("DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY")))
    return [program, "--app-name=Jarvis", "--"] if has_session and (program := shutil.which("notify-send")) else []


def is_due() -> bool:
    """Asked at every tick, so it costs one look at an index, and with no desktop nothing."""
    return bool(command()) and _newest() != _seen


def deliver() -> None:
    _seen[:] = _newest()
    owner = User.objects.filter(is_superuser=True).order_by("id").first()
    if not owner or not (rhythm := Rhythm.objects.get_or_create(user=owner)[0]).desktop:
        return
    newest = list(queries.notifications(owner, rhythm.shown).reverse()[:MOST_AT_ONCE])
    if newest and Rhythm.objects.filter(pk=owner.pk, shown=rhythm.shown).update(shown=newest[0].pk):
        for each in reversed(newest):
            if timezone.now() - each.created_at < STALE:
                _show(visible(each.text))


def _show(text: str) -> None:
    body = text.partition("\n")[2].strip() or (text if text != headline(text) else "")
    if sys.platform != "darwin":  # there a body is markup, with backslash escapes
        body = html.escape(body[:500], quote=False).replace("\\", "\\\\")
    try:
        subprocess.run([*command(), headline(text), body[:1000]], capture_output=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError) as error:
        log.warning("The desktop did not take a notification: %s", type(error).__name__)
