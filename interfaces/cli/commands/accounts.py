"""Commands for users and their tokens."""

from typing import Annotated

import typer

from interfaces.cli import prompts
from interfaces.cli.api import path
from interfaces.cli.connection import connect
from interfaces.cli.output import AsJson, Failure, created, listing, result

users = typer.Typer(help="Add and manage users.")
tokens = typer.Typer(help="Make, list and revoke API tokens.")

Name = Annotated[str, typer.Argument(help="The user's name.")]


@users.callback(invoke_without_command=True)
def _users(context: typer.Context, as_json: AsJson = False) -> None:
    if not context.invoked_subcommand:
        list_users(as_json)


@users.command("list")
def list_users(as_json: AsJson = False) -> None:
    """List users."""
    rows = connect().rows("/api/users")
    columns = {"state": lambda row: "active" if row["is_active"] else "disabled"}
    listing(rows, as_json, "No users.", name="username", **columns, timezone=lambda row: row["timezone"] or "")


@users.command()
def add(
    name: Name,
    timezone: Annotated[str | None, typer.Option(help="An IANA zone, such as Asia/Shanghai.")] = None,
    language: Annotated[str | None, typer.Option(help="The language to answer in.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    try:
        password = _new_password("Password (Enter for none):")
    except EOFError:
        password = ""
    user = connect().post("/api/users", username=name, password=password or None, timezone=timezone, language=language)
    result(user, as_json, f"Added {name}.")


@users.command()
def passwd(name: Annotated[str, typer.Argument(help="By default, you.")] = "", as_json: AsJson = False) -> None:
    """Set a user's password."""
    api = connect()
    name = name or api.get("/api/status")["user"]
    user = api.request("PATCH", path("users", name), {"password": _new_password("New password:")})
    result(user, as_json, f"Changed the password of {name}.")


@users.command()
def disable(name: Name, as_json: AsJson = False) -> None:
    """Lock a user out. Their data is kept."""
    result(connect().request("PATCH", path("users", name), {"is_active": False}), as_json, f"Disabled {name}.")


@users.command()
def enable(name: Name, as_json: AsJson = False) -> None:
    """Let a disabled user back in."""
    result(connect().request("PATCH", path("users", name), {"is_active": True}), as_json, f"Enabled {name}.")


@users.command()
def grant(
    name: Name,
    grants: Annotated[list[str], typer.Argument(help="Tools, or remote roles as role:NAME.")],
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Take these away.")] = False,
    as_json: AsJson = False,
) -> None:
    """Let a user use a guarded tool or a remote role."""
    api = connect()
    held = set(api.get(path("users", name))["grants"])
    user = api.request(
        "PATCH", path("users", name), {"grants": sorted(held - {*grants} if withdraw else held | {*grants})}
    )
    result(user, as_json, f"{name} may use: {', '.join(user['grants']) or 'nothing that needs a grant'}.")


def _new_password(question: str) -> str:
    password = prompts.secret(question)
    if password and prompts.at_terminal() and prompts.secret("Again:") != password:
        raise Failure("The two passwords differ. Nothing was changed; try again.")
    return password


@tokens.callback(invoke_without_command=True)
def _new_token(
    context: typer.Context,
    user: Annotated[str | None, typer.Option(help="Whose token; a new name makes an ordinary user.")] = None,
    as_json: AsJson = False,
) -> None:
    if not context.invoked_subcommand:
        token = connect().post("/api/tokens", user=user)
        result(token, as_json, token["token"])


@tokens.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List tokens."""
    rows = connect().rows("/api/tokens")
    listing(rows, as_json, "No tokens.", id="id", made=created, kind="kind", hint="hint", user="user")


@tokens.command()
def revoke(
    token: Annotated[str, typer.Argument(help="An id from `jarvis token list`.")], as_json: AsJson = False
) -> None:
    """Revoke a token."""
    connect().request("DELETE", path("tokens", token))
    result({"revoked": token}, as_json, f"Revoked token {token}.")
