"""The file by which the supervisor knows, without Django, that there is a channel to serve."""

from pathlib import Path

from jarvis_project import config


def mark() -> Path:
    return config.home() / "channels.wanted"
