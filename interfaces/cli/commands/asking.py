"""Commands that start a run."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from interfaces.cli import following, models
from interfaces.cli.api import Api
from interfaces.cli.connection import connect
from interfaces.cli.output import AsJson, Failure, Json, note
from jarvis_project.config import LOCAL_MODEL

app = typer.Typer()

OFFER = "Tip: Jarvis can explore a folder for your papers, blogs and code, and keep track of them: jarvis explore PATH"

Mode = Annotated[
    Literal["auto", "direct", "collaboration"] | None,
    typer.Option(help="direct never forms a team; collaboration always does, and is verified."),
]
Runtime = Annotated[Literal["jarvis", "hermes"] | None, typer.Option(help="hermes hands the request to Hermes Agent.")]
Local = Annotated[bool, typer.Option("--local", help="Use the local model, downloading it if need be.")]


@app.command()
def ask(
    request: Annotated[list[str], typer.Argument(help="What you want done.")],
    mode: Mode = None,
    runtime: Runtime = None,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Make one request, working in the current directory."""
    goal = " ".join(request).strip()
    if not goal:
        raise Failure('The request is empty. Say what you want, as in: jarvis ask "summarise notes.md"')
    api = connect()
    run = api.post("/api/runs", goal=goal, mode=mode, **request_setting(api, local, runtime))
    raise following.exit_as(following.follow_own(api, run, as_json))


@app.command()
def chat(mode: Mode = None, runtime: Runtime = None, local: Local = False, as_json: AsJson = False) -> None:
    """Hold a conversation in the current directory."""
    from interfaces.cli import conversation  # the line editor is slow to import

    api = connect()
    setting = {"mode": mode} | request_setting(api, local, runtime)
    if not as_json and api.post("/api/projects/welcome")["offer"]:
        note(OFFER, "cyan")
    last = conversation.hold(api, setting, as_json)
    if last:
        raise following.exit_as(last)


@app.command()
def run(
    plan: Annotated[Path, typer.Argument(help="YAML or JSON, with the keys of POST /api/runs.")],
    as_json: AsJson = False,
) -> None:
    """Run a written plan."""
    from interfaces.cli import plan_file  # YAML is slow to import

    body = plan_file.read(plan)
    api = connect()
    status = api.get("/api/status")
    if _is_owner_here(api, status):
        body["folder"] = str(Path(str(body.get("folder") or ".")).expanduser().resolve())
    started = api.post("/api/runs", **body)
    if not (status["model"] or body.get("model")) and any(task["goal"] for task in started["tasks"]):
        note("No model is set, and a task with a goal needs one to verify it. Run `jarvis setup`.", "yellow")
    raise following.exit_as(following.follow_own(api, started, as_json))


def request_setting(api: Api, local: bool, runtime: str | None) -> Json:
    """The folder, model and runtime of a request, once there is a model to answer it."""
    status = api.get("/api/status")
    if runtime != "hermes":  # which has a model of its own
        _ensure_model(api, status, local)
    folder = str(Path.cwd()) if _is_owner_here(api, status) else None
    return {"folder": folder, "model": LOCAL_MODEL if local else None, "runtime": runtime}


def _ensure_model(api: Api, status: Json, local: bool) -> None:
    if api.local:
        models.ensure(status["model"], local=local)
    elif not (status["model"] or local):
        raise Failure(f"{api.url} has no model. Its owner can choose one with `jarvis setup`.")


def _is_owner_here(api: Api, status: Json) -> bool:
    return api.local and status["is_owner"]
