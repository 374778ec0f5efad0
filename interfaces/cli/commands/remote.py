"""Commands for remote agents: being one, and looking after them."""

import shutil
import signal
import socket
from datetime import datetime
from typing import Annotated, Literal
from urllib.parse import urlsplit

import typer

from interfaces.cli.api import path
from interfaces.cli.connection import checked_token, connect
from interfaces.cli.output import AsJson, Failure, Json, line, listing, note, result, short_id

app = typer.Typer()
remote = typer.Typer(help="Invite, list and revoke remote agents.")


@app.command()
def agent(
    url: Annotated[str, typer.Option(envvar="JARVIS_URL", help="The server.")],
    role: Annotated[str, typer.Option(help="The role whose tasks it does.")],
    command: Annotated[str, typer.Option("--exec", help="A shell command. It gets the task on standard input.")],
    token: Annotated[str, typer.Option(envvar="JARVIS_TOKEN", help="From `jarvis remote invite ROLE`.")],
    name: Annotated[str, typer.Option(help="By default, the host's name.")] = "",
    description: Annotated[str, typer.Option(help="What it can do, for the planner.")] = "",
    stdin: Annotated[Literal["text", "json"], typer.Option(help="The form of the task.")] = "text",
) -> None:
    """Make any program a remote agent, until Ctrl-C."""
    from interfaces.cli.agent.job import Program  # the other commands need not pay for these
    from interfaces.cli.agent.session import Session

    if urlsplit(url).scheme not in ("http", "https"):
        raise Failure("--url must start with http:// or https://.")
    if not shutil.which("git"):
        raise Failure("An agent needs git, to tell which files a program changed. Install it.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    identity = {"name": name or socket.gethostname(), "role": role, "description": description}
    session = Session(url.rstrip("/"), checked_token(token.strip()), Program(command, stdin == "json"), **identity)
    note(f"Waiting for {role} tasks from {url}. Ctrl-C stops.")
    session.serve()


@remote.callback(invoke_without_command=True)
def _remote(context: typer.Context, as_json: AsJson = False) -> None:
    if not context.invoked_subcommand:
        list_agents(as_json)


@remote.command("list")
def list_agents(as_json: AsJson = False) -> None:
    """List remote agents and their health."""
    rows, empty = connect().rows("/api/remote/agents"), "No remote agents. Start with `jarvis remote invite ROLE`."
    columns = {"seen": _seen, "tasks": lambda row: len(row["working_on"]), "name": lambda row: line(row["name"])}
    listing(rows, as_json, empty, id=short_id, role="role", status="status", **columns)


def _seen(row: Json) -> str:
    return f"{datetime.fromisoformat(row['seen_at']).astimezone():%Y-%m-%d %H:%M:%S}"


@remote.command()
def invite(
    roles: Annotated[list[str], typer.Argument(help="The roles that it may register for.")],
    hours: Annotated[float, typer.Option(help="Until it expires.")] = 24,
    as_json: AsJson = False,
) -> None:
    """Print a join token."""
    token = connect().post("/api/remote/join-tokens", roles=roles, expires_in=hours * 3600)
    result(token, as_json, token["token"])


@remote.command()
def revoke(agent: Annotated[str, typer.Argument(help="An id from `jarvis remote`.")], as_json: AsJson = False) -> None:
    """End an agent's token, and give its tasks to others."""
    connect().request("DELETE", path("remote", "agents", agent))
    result({"revoked": agent}, as_json, f"Revoked agent {agent}.")
