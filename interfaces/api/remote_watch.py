"""What the remote protocol needs from the web process itself, outside any Django request."""

import asyncio
import logging
import time
from typing import Any

from django.conf import settings
from django.utils.datastructures import CaseInsensitiveMapping

from interfaces.api.auth import bearer
from interfaces.api.handler import read
from interfaces.api.hub import LOOK_ANYWAY_SECONDS, hub
from orchestration.actions import accounts, remote_agents
from orchestration.models import Token
from orchestration.rules.remote import LARGEST_RESULT

log = logging.getLogger(__name__)

LOOKS_A_HEARTBEAT = 6


async def body_limit(scope: dict[str, Any]) -> int:
    """A result carries files, so it may be large if its sender is an agent."""
    if scope["path"].startswith("/api/remote/tasks/") and scope["path"].endswith("/result"):
        headers = CaseInsensitiveMapping({name.decode(): text.decode("latin-1") for name, text in scope["headers"]})
        if await read(lambda: accounts.find_token(bearer(headers), Token.Kind.AGENT)):
            return LARGEST_RESULT
    return settings.DATA_UPLOAD_MAX_MEMORY_SIZE


async def await_offer(role: str, offers_seen: int, seconds: float) -> None:
    """Return when the role may have a task: at an offer, and now and then, since a freed slot sends no signal."""
    with hub.listening(f"role:{role}", every_signal=True) as listener:
        if offers_seen == hub.offers:
            await listener.pause(min(seconds, LOOK_ANYWAY_SECONDS, remote_agents.heartbeat_interval().total_seconds()))


class Watch:
    """Takes silent agents for offline. Only the web process knows since when a heartbeat could have been heard."""

    def __init__(self) -> None:
        self.last_look = self.listening_since = time.time()  # the monotonic clock stands still while a laptop sleeps

    async def run(self) -> None:
        while True:
            await asyncio.sleep(min(remote_agents.heartbeat_interval().total_seconds() / LOOKS_A_HEARTBEAT, 5))
            try:
                await read(self.look)
            except Exception:
                log.exception("Remote agents could not be looked at, and will be again")

    def look(self) -> None:
        lapsed = remote_agents.silent().exists()
        now = time.time()
        if abs(now - self.last_look) > remote_agents.heartbeat_interval().total_seconds():
            self.listening_since = now  # this process, or the database, was away
        self.last_look = now
        if lapsed and now - self.listening_since > remote_agents.patience().total_seconds():
            remote_agents.take_silent_for_offline()
        remote_agents.release_tasks_of_the_absent()
