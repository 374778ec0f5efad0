"""Who sees a watched folder's contents, and whether the user has agreed to that."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from django.contrib.auth.models import User

from assistant.models.heartbeat import Watch
from jarvis_project import config

LOCAL = "the local model, on this machine"
NOBODY = "no model, since none is set up yet"


def model(local_only: bool) -> str:
    """A background run is pinned to this, so neither a role's own model nor a fallback sees its brief."""
    return config.LOCAL_MODEL if local_only else config.current().model


def viewer(local_only: bool) -> str:
    """Who would see a folder's contents, in words. Another model of the same provider is the same viewer."""
    name = model(local_only)
    if name in ("", config.LOCAL_MODEL):
        return LOCAL if name else NOBODY
    provider, address = name.partition("/")[0], config.current().settings_for(name).api_base
    if not address and provider in ("openai", name):
        address = os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE") or ""
    return f"{provider} at {urlsplit(address).netloc.rpartition('@')[2]}" if address else provider


def stands(watch: Watch) -> bool:
    return viewer(watch.local_only) in (watch.agreed_to, LOCAL, NOBODY)


def state(watch: Watch) -> str:
    if not stands(watch):
        return "needs_consent"
    if not os.path.isdir(watch.path):  # noqa: PTH112 (never raises)
        return "missing"
    return "paused" if watch.failures >= Watch.MOST_FAILURES else "watching"


def is_private(user: User, folder: str) -> bool:
    """Is it within a folder that the user has let no model see but the local one?"""
    return bool(folder) and any(
        Path(folder).is_relative_to(watch.path) for watch in user.watches.filter(agreed_to=LOCAL).only("user", "path")
    )
