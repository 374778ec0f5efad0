"""What Jarvis does at intervals, apart from the tick so that a slow job delays no reminder."""

from collections.abc import Callable
from typing import NamedTuple

from jarvis_project import config
from orchestration.actions import pulses


class Job(NamedTuple):
    """A job may be cut off by a crash, or overlap its own next turn, so it must bear both."""

    interval: str  # the setting that holds it
    run: Callable[[], None]


JOBS: dict[str, Job] = {}


def due() -> list[str]:
    settings = config.current()
    return [name for name, job in JOBS.items() if pulses.take(name, getattr(settings, job.interval))]
