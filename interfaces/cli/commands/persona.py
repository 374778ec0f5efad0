"""Commands for core values and preferences. None needs a model."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from interfaces.cli.api import path
from interfaces.cli.connection import connect
from interfaces.cli.output import PAGE, AsJson, Failure, Id, Json, Limit, Words, listing, note, result
from interfaces.cli.saved import text_of

app = typer.Typer()
persona = typer.Typer(help="Show and change the core values.")
preferences = typer.Typer(help="List, add and revoke preferences.")
app.add_typer(persona, name="persona")
app.add_typer(preferences, name="preferences")


@persona.callback(invoke_without_command=True)
def _persona(context: typer.Context, as_json: AsJson = False) -> None:
    if not context.invoked_subcommand:
        shown = connect().get("/api/persona")
        result(shown, as_json, shown["values"] or "There are no core values.")
        if shown["problem"]:
            note(shown["problem"], "red")
        elif shown["file"] and not as_json:
            note(f"Edit {shown['file']}, or run `jarvis persona edit`.")


@persona.command("set")
def set_values(values: Annotated[str, typer.Argument(help="All of them.")], as_json: AsJson = False) -> None:
    """Replace the core values."""
    saved = connect().request("PUT", "/api/persona", {"values": values})
    result(saved, as_json, "Saved. The core values hold from the next request.")


@persona.command()
def edit(as_json: AsJson = False) -> None:
    """Change the core values in $VISUAL or $EDITOR."""
    shown = connect().get("/api/persona")
    if shown["problem"] or not shown["file"]:
        raise Failure(shown["problem"] or "Only the owner may change the core values.")
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    draft = Path(tempfile.mkdtemp(prefix="jarvis-"), "persona.md")
    draft.write_text(f"{shown['values']}\n", encoding="utf-8")
    try:
        subprocess.run(f"{editor} {shlex.quote(str(draft))}", shell=True, check=True)
        set_values(text_of(draft), as_json)
    except (subprocess.CalledProcessError, Failure) as error:
        cause = error if isinstance(error, Failure) else f"{editor} failed: check EDITOR."
        raise Failure(f"{cause} Nothing was changed, and your draft is in {draft}.") from None
    draft.unlink()


@preferences.callback(invoke_without_command=True)
def _preferences(context: typer.Context, as_json: AsJson = False) -> None:
    if not context.invoked_subcommand:
        list_preferences(as_json=as_json)


@preferences.command("list")
def list_preferences(limit: Limit = PAGE, as_json: AsJson = False) -> None:
    """List preferences, each with its source and what is enforced of it."""
    rows = connect().rows("/api/preferences", limit)
    listing(rows, as_json, "No preferences.", id="id", source="source", preference=_with_effect)


def _with_effect(row: Json) -> str:
    return f"{row['text']}\nEnforced. {row['enforced']}" if row["enforced"] else row["text"]


@preferences.command()
def add(text: Words, as_json: AsJson = False) -> None:
    """Add a preference, such as "no notifications after 10 pm"."""
    row = connect().post("/api/preferences", text=" ".join(text))
    effect = "" if row["enforced"] else "\nThe model is told of it. It sets no quiet hours."
    result(row, as_json, f"Added preference {row['id']}: {_with_effect(row)}{effect}")


@preferences.command()
def revoke(preference: Id, as_json: AsJson = False) -> None:
    """Forget a preference, and end what it enforced."""
    connect().request("DELETE", path("preferences", preference))
    result({"revoked": preference}, as_json, f"Revoked preference {preference}.")
