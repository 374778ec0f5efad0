"""Commands that find projects and keep track of them. None needs a model."""

import os
from pathlib import Path
from typing import Annotated

import typer

from interfaces.cli import prompts, selection
from interfaces.cli.api import Api, Refused, path
from interfaces.cli.connection import connect
from interfaces.cli.output import PAGE, AsJson, Failure, Id, Json, Limit, count, note, print_json, result, say, verbatim

app = typer.Typer()
projects = typer.Typer(help="List and untrack projects.")
app.add_typer(projects, name="projects")

ITEMS_SHOWN = 3
ANSWERS = {"y": False, "yes": False, "是": False, "l": True, "local": True, "本地": True}  # is it kept local?


@app.command()
def explore(
    folder: Annotated[str, typer.Argument(metavar="PATH", help="The folder to look through.")] = ".",
    local: Annotated[bool, typer.Option("--local", help="Keep what is tracked to the local model.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find the projects in a folder, and choose which to track. With --json, only list them."""
    api = connect()
    top = str(Path(os.path.expanduser(folder)).absolute()) if api.local else folder  # noqa: PTH111 (~unknown)
    reply = api.post("/api/projects/explore", path=top)
    found = reply["results"]
    if as_json:
        return print_json(found)
    if not found:
        return say(f"No projects in {top}.")
    verbatim("\n".join(_found(number, each) for number, each in enumerate(found, 1)))
    try:
        chosen = [found[position] for position in _choose(len(found))]
        local_only = _consent(reply, len(chosen), local) if chosen else None
    except EOFError:
        local_only = None
    if local_only is None:
        return note("Nothing new is tracked.")
    _track(api, chosen, local_only, reply["local_viewer" if local_only else "viewer"])


def _found(number: int, project: Json) -> str:
    title = f"{number}. {project['name']} ({project['kind_name']}, {project['confidence']:.0%} sure)"
    return _card(title, project, "Already tracked." if project["tracked"] else f"Would track: {project['suggestion']}")


def _card(title: str, project: Json, last: str) -> str:
    items = project["open_items"]
    more = f" (and {len(items) - ITEMS_SHOWN} more)" if items[ITEMS_SHOWN:] else ""
    lines = [
        project["path"].replace("\n", r"\n"),
        project["state"],
        items and f"Open: {'; '.join(items[:ITEMS_SHOWN])}{more}",
        project["deadline"] and f"Deadline: {project['deadline']}",
        last,
    ]
    return "\n   ".join([title.replace("\n", r"\n"), *filter(None, lines)]) + "\n"


def _choose(many: int) -> list[int]:
    while True:
        try:
            return selection.chosen(prompts.ask("Which shall Jarvis track? (1,2 or all; Enter for none)"), many)
        except Failure as failure:
            if not prompts.at_terminal():
                raise
            note(str(failure), "red")


def _consent(reply: Json, many: int, local: bool) -> bool | None:
    """Whether to keep them to the local model, or None if they are not to be watched at all."""
    say(f"Jarvis will watch {count(many, 'folder')}, whose contents will be seen by:")
    say(f"  {reply['local_viewer' if local else 'viewer']}", "bold")
    question = "Go ahead? [y/N]" if local else "Go ahead? y: yes, l: keep to the local model, n: no [y/l/N]"
    while (answer := prompts.ask(question).lower()) not in ("", "n", "no", "不", "否", *ANSWERS):
        pass
    return (local or ANSWERS[answer]) if answer in ANSWERS else None


def _track(api: Api, chosen: list[Json], local_only: bool, viewer: str) -> None:
    refused = False
    for each in chosen:
        try:
            project = api.post("/api/projects", path=each["path"], local_only=local_only, agreed_to=viewer)
            say(f"Tracking {project['name']}: it is remembered and watched. Its skill is in `jarvis skills`.")
        except Refused as refusal:  # the others are still wanted
            note(f"{each['name']}: {refusal}", "red")
            refused = True
    if refused:
        raise typer.Exit(1)


@projects.callback(invoke_without_command=True)
def _projects(context: typer.Context, as_json: AsJson = False) -> None:
    if not context.invoked_subcommand:
        list_projects(as_json=as_json)


@projects.command("list")
def list_projects(limit: Limit = PAGE, as_json: AsJson = False) -> None:
    """List the projects that are tracked."""
    rows = connect().rows("/api/projects", limit)
    cards = [_card(f"{row['id']}. {row['name']} ({row['kind']})", row, _standing(row)) for row in rows]
    result(rows, as_json, "\n".join(cards).rstrip() or "No projects. Find some with `jarvis explore PATH`.")


def _standing(project: Json) -> str:
    local = "Kept to the local model. " if project["local_only"] else ""
    return local if project["watch_id"] else f"{local}Not watched."


@projects.command()
def untrack(project: Id, as_json: AsJson = False) -> None:
    """Forget a project, stop watching it and drop its skill. Its files stay."""
    connect().request("DELETE", path("projects", project))
    result({"untracked": project}, as_json, f"Project {project} is no longer tracked.")
