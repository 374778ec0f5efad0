"""The little of a real context that the file, command and web tools use."""

import threading
from types import SimpleNamespace


def fake_context(folder, *, owner=True, approved_by_owner=True):
    return SimpleNamespace(
        folder=folder,
        stop=threading.Event(),
        workdir=SimpleNamespace(is_copy=False),
        run=SimpleNamespace(folder=str(folder), user=SimpleNamespace(is_superuser=owner)),
        call=SimpleNamespace(approved_by_owner=approved_by_owner),
    )


def call(tool, context, **arguments):
    """Validate the arguments, as the gate does, and run the tool."""
    return tool(context, tool.arguments(**arguments).model_dump())
