"""Commands for what Jarvis remembers. None needs a chat model."""

from typing import Annotated

import typer

from interfaces.cli.api import path
from interfaces.cli.connection import connect
from interfaces.cli.output import AsJson, Id, Json, Limit, Words, created, listing, print_json, result, say

app = typer.Typer()
memory = typer.Typer(help="Search, add, edit, forget, restore and export memories.")
app.add_typer(memory, name="memory")

Layer = Annotated[str | None, typer.Option(help="episode, project, knowledge or persona.")]


def _when(row: Json) -> str:
    return created({"created_at": row["at"]})


@memory.callback(invoke_without_command=True)
def _latest(context: typer.Context, layer: Layer = None, limit: Limit = 20, as_json: AsJson = False) -> None:
    if not context.invoked_subcommand:
        list_memories(layer, limit, as_json)


@memory.command("list")
def list_memories(layer: Layer = None, limit: Limit = 20, as_json: AsJson = False) -> None:
    """List memories, newest first."""
    search([], layer, limit, as_json)


@memory.command()
def search(words: Words, layer: Layer = None, limit: Limit = 10, as_json: AsJson = False) -> None:
    """Find memories by words and by meaning, best first."""
    rows = connect().rows("/api/memories", limit, q=" ".join(words) or None, layer=layer)
    listing(rows, as_json, "No memories.", id="id", layer="layer", at=_when, source="source", text="text")


@memory.command()
def show(id: Id, as_json: AsJson = False) -> None:
    """Show a memory, its source and what it superseded."""
    row = connect().get(path("memories", id))
    result(row, as_json, row["text"])
    if not as_json:
        of_run = f", run {row['run_id']}" if row["run_id"] else ""
        say(f"{row['layer']}, {_when(row)}, source: {row['source']}{of_run}")
        if row["replaces"]:
            say(f"It superseded: {row['replaces']}", "dim")


@memory.command()
def add(text: Words, layer: Layer = None, as_json: AsJson = False) -> None:
    """Remember something. The layer is knowledge unless you name one."""
    row = connect().post("/api/memories", text=" ".join(text), layer=layer)
    result(row, as_json, f"Remembered as {row['id']}: {row['text']}")


@memory.command()
def edit(id: Id, text: Words, layer: Layer = None, as_json: AsJson = False) -> None:
    """Reword a memory."""
    row = connect().request("PATCH", path("memories", id), {"text": " ".join(text), "layer": layer})
    result(row, as_json, f"Memory {row['id']} is now: {row['text']}")


@memory.command()
def forget(id: Id, as_json: AsJson = False) -> None:
    """Forget a memory for good, with all that it superseded."""
    connect().request("DELETE", path("memories", id))
    result({"forgotten": id}, as_json, f"Forgot memory {id}.")


@memory.command()
def superseded(limit: Limit = 20, as_json: AsJson = False) -> None:
    """List the memories that newer ones have superseded."""
    rows = connect().rows("/api/memories/superseded", limit)
    listing(rows, as_json, "No memory is superseded.", id="id", at=_when, by="successor_id", text="text")


@memory.command()
def restore(id: Id, as_json: AsJson = False) -> None:
    """Bring back a superseded memory."""
    row = connect().post(path("memories", id, "restore"))
    result(row, as_json, f"Memory {row['id']} is back: {row['text']}")


@memory.command()
def export(as_json: AsJson = True) -> None:
    """Print every memory as JSON."""
    print_json(connect().get("/api/memories/export")["results"])
