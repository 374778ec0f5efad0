"""What a home's running service has published about itself, for commands that run later and elsewhere."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from jarvis_project import config, secrets
from processes import registry

SUPERVISOR = "supervisor"
FLOWER_USER = "jarvis"


class Addresses(NamedTuple):
    url: str
    redis_url: str
    flower_port: int = 0

    @classmethod
    def configured(cls) -> "Addresses":
        settings = config.current()
        return cls(settings.local_url, secrets.redact(settings.effective_redis_url))

    @classmethod
    def published(cls) -> "Addresses":
        return cls(**json.loads(run_file("addresses.json").read_text()))

    def publish(self) -> None:
        draft = run_file("addresses.draft")
        draft.write_text(json.dumps(self._asdict()))
        draft.replace(run_file("addresses.json"))

    @property
    def flower_url(self) -> str | None:
        return f"http://127.0.0.1:{self.flower_port}" if self.flower_port else None


def run_file(name: str) -> Path:
    return config.home_folder("run") / name


def last_failure() -> Path:
    """Holds one line that tells a waiting `jarvis start` why it should give up."""
    return run_file("last-failure")


def report_failure(cause: str) -> None:
    with suppress(OSError):  # a full disk must not end the supervision
        last_failure().write_text(secrets.redact(cause), encoding="utf-8")


def find() -> Addresses | None:
    """Where the service is, if it is running."""
    return Addresses.published() if SUPERVISOR in registry.running() else None


def environment() -> dict[str, str]:
    """The variables that the service was started with, which this shell may not have."""
    try:
        return registry.running()[SUPERVISOR].environ()
    except (KeyError, psutil.Error):
        return {}


def variables() -> dict[str, str]:
    return {name: value for name, value in environment().items() if name.startswith("JARVIS_") and value}
