"""Commands for what Jarvis remembers. None needs a chat model."""

from typing import Annotated

import typer

from interfaces.cli.api import path
from interfaces.cli.connection import connect
from interfaces.cli.output import AsJson, Id, Json, Limit, Words, created, listing, print_json, result, say

app = typer.Typer()
memory = typer.Typer(help="Search, add, edit, forget and export memories.")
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
        say(f"{row['layer']}, {_when(row)}, source: {row['source']}" + f", run {row['run_id']}" * bool(row["run_id"]))
        if row["replaces"]:
            say(f"It superseded: {row['replaces']}", "dim")


@memory.command()
def add(text: Words, layer: Layer = None, as_json: AsJson = False) -> None:
    """Remember something. The layer is knowledge unless you name one."""
    row = connect().post("/api/memories", text=" ".join(text), layer=layer)
    superseded = f"\nIt superseded: {row['replaces']}" * bool(row["replaces"])
    result(row, as_json, f"Remembered as {row['id']}: {row['text']}{superseded}")


@memory.command()
def edit(id: Id, text: Words, layer: Layer = None, as_json: AsJson = False) -> None:
    """Reword a memory."""
    row = connect().request("PATCH", path("memories", id), {"text": " ".join(text), "layer": layer})
    result(row, as_json, f"Memory {row['id']} is now: {row['text']}")


@memory.command()
def forget(id: Id, as_json: AsJson = False) -> None:
    """Forget a memory for good."""
    connect().request("DELETE", path("memories", id))
    result({"forgotten": id}, as_json, f"Forgot memory {id}.")


@memory.command()
def export(as_json: AsJson = True) -> None:
    """Print every memory as JSON."""
    print_json(connect().get("/api/memories/export")["results"])
