"""Whatever Apprise can send to: mail, ntfy, Slack, DingTalk, webhooks. Nothing comes back."""

import asyncio
import logging
import re
from typing import Any
from urllib.parse import unquote

import apprise
from pydantic import BaseModel, Field, SecretStr, field_validator

from assistant.channels.base import Channel, Inbox, Later, Outgoing
from jarvis_project.secrets import MASK

# Its log may quote a URL. A failure's reason comes with the result.
logging.getLogger("apprise").propagate = False


def _plugin(url: SecretStr) -> Any:
    # In memory, or a plug-in would keep tokens in a folder of its own.
    asset = apprise.AppriseAsset(app_id="Jarvis", app_desc="Jarvis", storage_mode="memory")
    return apprise.Apprise.instantiate(url.get_secret_value().strip(), asset=asset)


class Settings(BaseModel):
    url: SecretStr = Field(description="Apprise URL")

    @field_validator("url")
    @classmethod
    def _is_known(cls, url: SecretStr) -> SecretStr:
        if _plugin(url) is None:
            raise ValueError("Apprise cannot use it. Give one such as ntfys://ntfy.sh/TOPIC")
        return url


class Service(Channel[Settings]):
    title = "Apprise"
    instructions = (
        "Give one Apprise URL, such as ntfys://ntfy.sh/TOPIC or mailtos://USER:PASSWORD@example.com.\n"
        "Every form is listed at https://github.com/caronc/apprise/wiki."
    )
    Settings = Settings
    longest = 100_000  # Apprise knows each service's own limit, and splits to it

    async def listen(self, inbox: Inbox) -> None:
        await inbox.connected()
        await asyncio.Future()

    async def send(self, message: Outgoing) -> None:
        await asyncio.to_thread(self._notify, message.text)

    def _notify(self, text: str) -> None:
        plugin = _plugin(self.settings.url)
        plugin.overflow_mode = apprise.OverflowMode.SPLIT
        with apprise.Apprise(plugin).notify(text, title="Jarvis", body_format=apprise.NotifyFormat.TEXT) as result:
            if not result:
                complaint = " ".join(entry.message for entry in result.logs())
                raise Later(self._masked(complaint) or "The service did not take it.")

    def _masked(self, complaint: str) -> str:
        """Any part of a URL may be its secret."""
        url = self.settings.url.get_secret_value().strip().partition("://")[2]
        pieces = {form for piece in re.findall(r"[^/:@?&=]{4,}", url) for form in (piece, unquote(piece))}
        for piece in sorted(pieces, key=len, reverse=True):
            complaint = complaint.replace(piece, MASK)
        return complaint
