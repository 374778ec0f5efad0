"""What Jarvis does at intervals, apart from the tick so that a slow job delays no reminder."""

from collections.abc import Callable
from typing import NamedTuple

from assistant.heartbeat import upkeep as heartbeat
from assistant.memory import upkeep as memory
from assistant.persona import upkeep as persona
from assistant.projects import upkeep as projects
from assistant.skills import upkeep as skills
from jarvis_project import config
from orchestration.actions import pulses


class Job(NamedTuple):
    """A job may be cut off by a crash, or overlap its own next turn, so it must bear both."""

    interval: str  # the setting that holds it
    run: Callable[[], None]


JOBS = {
    "heartbeat": Job("think_interval_seconds", heartbeat.run),
    "memory": Job("think_interval_seconds", memory.run),
    "persona": Job("self_reflect_interval", persona.run),
    "projects": Job("self_reflect_interval", projects.run),
    "skills": Job("think_interval_seconds", skills.run),
}


def due() -> list[str]:
    settings = config.current()
    return [name for name, job in JOBS.items() if pulses.take(name, getattr(settings, job.interval))]
