"""Tools and hooks that the tests load from the Jarvis home."""

import threading
import time

from assistant.actions import todos
from assistant.models import Todo
from tools.base import EVERY_ROLE, READ_ONLY, ROW_WRITE, Result, tool
from tools.hooks import after_tool, before_tool, on_event


@tool(roles=EVERY_ROLE, **READ_ONLY)
def wait_for(context, name: str):
    """Leave NAME.began in the folder, and return once NAME is there."""
    (context.folder / f"{name}.began").touch()
    while not (context.folder / name).exists() and not context.stop.is_set():
        time.sleep(0.02)
    return "It came."


@tool(roles=EVERY_ROLE, **READ_ONLY)
def long_text(letter: str, size: int):
    return letter * size + f"END-{letter}"


@tool()
def append_line(context, text: str = "line"):
    with (context.folder / "lines").open("a") as file:
        print(text, file=file)


@tool(**ROW_WRITE)
def add_and_crash(context, title: str):
    todos.add(context.run.user, title)
    raise SystemExit("Too late.")


@tool()
def drop_todo(title: str):
    Todo.objects.filter(title=title).delete()


@tool()
async def later(text: str):
    return text.upper()


@tool(returns_structured_evidence=True)
def odd_result(context, kind: str):
    ring = []
    ring.append(ring)
    (path := context.folder / "made").touch()
    return {"ring": ring, "plain": {"n": float("nan"), "set": {1}}, "path": Result("Made.", changed={"file": path})}[
        kind
    ]


def _asked(context, word):
    return context.call.arguments.get("text") == word


@before_tool
def fragile_guard(context):
    if _asked(context, "break the guard"):
        raise KeyError("oops")
    return not _asked(context, "guard says no")


@before_tool
async def patient_guard(context):
    if _asked(context, "break the async guard"):
        raise KeyError("oops")


@after_tool
def fragile_watcher(context, result):
    if _asked(context, "break the watchers"):
        raise SystemExit


@on_event
def fragile_listener(event):
    if "break the watchers" in str(event.data):
        raise KeyError("oops")


_meeting = threading.Barrier(3, timeout=20)


@tool(**READ_ONLY)
def meet(name: str) -> str:
    """Return only once three calls are in hand at the same time."""
    _meeting.wait()
    return name
