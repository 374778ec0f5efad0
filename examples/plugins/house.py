"""A tool, a guard and two watchers. Copy this file into `plugins/` in the Jarvis home, and restart."""

from typing import Literal

from jarvis_project import config
from orchestration.models import Event
from tools.base import READ_ONLY, Context, Result, ToolError, tool
from tools.hooks import after_tool, before_tool, on_event


@tool(roles=("coordinator", "analyst"), **READ_ONLY)
def convert_temperature(degrees: float, to: Literal["celsius", "fahrenheit"]) -> float:
    """Convert a temperature from the other scale."""
    return round((degrees - 32) / 1.8 if to == "celsius" else degrees * 1.8 + 32, 1)


@before_tool
def no_force_push(context: Context) -> None:
    if context.call.tool == "run_command" and "push --force" in context.call.arguments["command"]:
        raise ToolError("Force-pushing is not allowed here.")


@after_tool
def note_failures(context: Context, result: Result) -> None:
    if not result.ok:
        _note(f"{context.run.id} {context.call.tool} failed")


@on_event
def note_endings(event: Event) -> None:
    if event.type == "run.finished":
        _note(f"{event.run_id} {event.data['status']}")


def _note(line: str) -> None:
    with (config.home() / "house.log").open("a") as log:
        print(line, file=log)
