"""Commands for skills."""

import base64
from pathlib import Path
from typing import Annotated

import typer

from assistant.skills import bundle
from interfaces.cli import prompts
from interfaces.cli.api import path
from interfaces.cli.connection import connect
from interfaces.cli.output import AsJson, Failure, Json, line, listing, print_json, result, say, verbatim
from jarvis_project.errors import Refused

app = typer.Typer()
skill = typer.Typer(help="Add, review and switch skills.")
app.add_typer(skill, name="skill")

Name = Annotated[str, typer.Argument(help="A name from `jarvis skills`.")]


@app.command()
def skills(as_json: AsJson = False) -> None:
    """List skills, and how far each is trusted."""
    rows = connect().rows("/api/skills")
    listing(
        rows, as_json, "No skills. Add one with `jarvis skill add FOLDER`.", name="name", state=_state, about=_about
    )


def _state(row: Json) -> str:
    return row["state"] + ("" if row["enabled"] else ", off")


def _about(row: Json) -> object:
    return line(row["note"] if row["state"] in ("broken", "sandbox") else row["description"], width=200)


@skill.command()
def show(name: Name, as_json: AsJson = False) -> None:
    """Show a skill and all its files."""
    row = connect().get(path("skills", name))
    (print_json if as_json else _show)(row)


def _show(row: Json) -> None:
    for file in row["files"]:
        say(f"── {file['path']} ({file['size']:,} bytes)", "bold")
        # The margin keeps a file from passing its own lines off as ours.
        lines = ["(not text)"] if file["text"] is None else file["text"].rstrip("\n").split("\n")
        verbatim("".join(f"│ {each}\n" for each in lines))
    say(f"{row['name']}: {_state(row)}", "bold")
    facts = {
        "Note": row["note"],
        "May read": row["folder"],
        "Serves": "only the local model" * row["local_only"],
        "Its tools": ", ".join(tool["name"] for tool in row["tools"]),
        "Asks for, and is not granted": row["requested_tools"],
        "Hash": row["hash"],
    }
    for label, fact in facts.items():
        if fact:
            say(line(f"{label}: {fact}"))


@skill.command()
def approve(
    name: Name,
    hash: Annotated[str, typer.Option(help="The hash that `show` gave. Without it, you are shown the files.")] = "",
    as_json: AsJson = False,
) -> None:
    """Approve a skill's files, which puts it on probation."""
    api = connect()
    if not hash:
        if as_json:
            raise Failure(f"Give --hash, from `jarvis skill show {name}`.")
        row = api.get(path("skills", name))
        if row["state"] != "review":
            raise Failure(f"{name} does not await review: its state is {row['state']}. {row['note']}")
        _show(row)
        if not prompts.confirm("Approve these files?"):
            raise Failure("Not approved.")
        hash = row["hash"]
    result(api.post(path("skills", name, "approve"), hash=hash), as_json, f"{name} is on probation.")


@skill.command()
def add(folder: Annotated[Path, typer.Argument(help="A folder with a SKILL.md.")], as_json: AsJson = False) -> None:
    """Copy a skill in. Nothing of it runs but its test, in the sandbox."""
    folder = (folder.parent if folder.name == "SKILL.md" else folder).resolve()
    if not folder.is_dir():
        raise Failure(f"{folder} is not a folder. Name the one that holds SKILL.md.")
    try:
        files = {name: base64.b64encode(content).decode() for name, content in bundle.read(folder).items()}
    except Refused as refusal:
        raise Failure(str(refusal)) from None
    row = connect().post("/api/skills", name=folder.name, encoded_files=files)
    result(row, as_json, f"Added {row['name']}. {row['note']} Next: `jarvis skill approve {row['name']}`.")


@skill.command()
def enable(name: Name, as_json: AsJson = False) -> None:
    """Switch a skill on. This approves nothing."""
    row = connect().request("PATCH", path("skills", name), {"enabled": True})
    waits = "" if row["state"] in ("probation", "trusted") else f", but not in use: its state is {row['state']}"
    advice = f" Approve it with `jarvis skill approve {name}`." if row["state"] == "review" else ""
    result(row, as_json, f"{name} is on{waits}.{advice}")


@skill.command()
def disable(name: Name, as_json: AsJson = False) -> None:
    """Switch a skill off. It keeps the trust that it has earned."""
    result(connect().request("PATCH", path("skills", name), {"enabled": False}), as_json, f"{name} is off.")


@skill.command()
def test(name: Name, as_json: AsJson = False) -> None:
    """Run a skill's test again."""
    row = connect().post(path("skills", name, "test"))
    result(row, as_json, f"Its test is about to run. `jarvis skill show {name}` will have the result.")


@skill.command()
def remove(name: Name, as_json: AsJson = False) -> None:
    """Delete a skill, with its folder in the home."""
    connect().request("DELETE", path("skills", name))
    result({"removed": name}, as_json, f"Removed {name}.")
