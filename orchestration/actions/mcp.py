"""MCP servers and the permission rows of their tools. What the owner allowed holds only for what the owner saw."""

import hashlib
import json
import re
import subprocess
import sys
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from django.db import transaction
from django.utils import timezone
from filelock import FileLock

from jarvis_project import config
from jarvis_project.errors import NotFound, Refused
from jarvis_project.secrets import redact
from orchestration import mcp_file
from orchestration.models import McpServer, Role, Tool
from orchestration.store.session import release_connection
from texts.display import some

State = McpServer.State
Definition = dict[str, Any]  # name, description and parameters

PREFIX, LONGEST_NAME = "mcp__", 64
ROLES = ("coordinator", "executor")
UNTRUSTED = {"requires_confirmation": True, "idempotent": False, "supports_retry": False}
UNTRUSTED_KIND = {"permission_class": Tool.Class.EXTERNAL, "side_effect_scope": Tool.Scope.REMOTE_STATE}
AT_FIRST = {"needs_grant": True, "safe_for_worker_roles": True, "safe_for_parallel_use": True}


def reload() -> None:
    """Make the rows match `mcp.json` and what its servers offer now. It waits for the slowest of them."""
    with FileLock(config.home_folder("run") / "mcp.lock"):
        servers = mcp_file.read()
        with suppress(OSError):
            mcp_file.path().chmod(0o600)
        found = _survey() if servers.usable else {}
        McpServer.objects.exclude(name__in=[*found, *servers.broken, *servers.disabled]).delete()
        for name in servers.disabled:
            _set_aside(name, State.DISABLED)
        for name, fault in servers.broken.items():
            _set_aside(name, State.BROKEN, fault)
        for name, report in found.items():
            if "fault" in report:
                _set_aside(name, State.FAILED, **report)
            else:
                publish(name, **report)


def _survey() -> dict[str, Any]:
    """In a process of its own, which takes the SDK's memory with it."""
    release_connection()
    command = [sys.executable, "-Pm", "tools.mcp_servers.survey"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise Refused(redact(f"The servers could not be asked: {done.stderr.strip().rpartition(chr(10))[2]}"))
    return json.loads(done.stdout)


@transaction.atomic
def _set_aside(name: str, state: str, fault: str = "", fingerprint: str = "") -> None:
    """Its rows stay for its return. One that worked just as it is may be down for a moment, so it is still tried."""
    server, _ = McpServer.objects.update_or_create(name=name, defaults={"state": state, "note": redact(fault)})
    server.tools.update(withdrawn=not fingerprint or fingerprint != server.fingerprint, edited_at=timezone.now())


@transaction.atomic
def publish(name: str, fingerprint: str, tools: list[Definition], note: str) -> None:
    server, _ = McpServer.objects.select_for_update().get_or_create(name=name)
    is_same = server.fingerprint == fingerprint
    server.state, server.note, server.fingerprint = State.READY, note, fingerprint
    server.save()
    server.tools.exclude(own_name__in=[tool["name"] for tool in tools]).delete()
    known, roles = {row.own_name: row for row in server.tools.all()}, list(Role.objects.filter(name__in=ROLES))
    for tool in tools:
        row = known.get(tool["name"]) or _new_row(server, tool["name"], roles)
        if not (is_same and row.definition == tool):
            kind = {} if row.permission_class == Tool.Class.DANGEROUS else UNTRUSTED_KIND
            vars(row).update(UNTRUSTED | kind, description=tool["description"], parameters=tool["parameters"])
        elif not row.withdrawn:
            continue
        row.withdrawn = False
        row.save()


def _new_row(server: McpServer, own_name: str, roles: list[Role]) -> Tool:
    """Its name is one that every provider takes, and it keeps it."""
    name = PREFIX + re.sub(r"\W", "_", f"{server.name[:24]}__{own_name}", flags=re.ASCII)
    if len(name) > LONGEST_NAME or not (server.name + own_name).isascii() or Tool.objects.filter(pk=name).exists():
        mark = hashlib.sha256(json.dumps([server.name, own_name]).encode()).hexdigest()[:8]
        name = f"{name[: LONGEST_NAME - 9]}_{mark}"
    permissions: dict[str, Any] = AT_FIRST | UNTRUSTED | UNTRUSTED_KIND | {"returns_structured_evidence": False}
    row = Tool.objects.create(name=name, server=server, own_name=own_name, **permissions)
    row.roles.add(*roles)
    return row


def problem() -> str:
    """Why the rows may not be what the file says, or ""."""
    try:
        servers = mcp_file.read()
    except Refused as error:
        return str(error)
    loaded = {row.name: row.fingerprint if row.state == State.READY else row.state for row in McpServer.objects.all()}
    wanted = dict.fromkeys(servers.broken, State.BROKEN.value) | dict.fromkeys(servers.disabled, State.DISABLED.value)
    for name, entry in servers.usable.items():
        wanted[name] = State.FAILED if loaded.get(name) == State.FAILED else entry.fingerprint
    return "" if wanted == loaded else f"{mcp_file.path()} has changed. Run `jarvis mcp reload`."


def set_confirmation(server: str, required: bool, tools: Collection[str] = ()) -> McpServer:
    """For these tools, by either of their names, or else for all that the server has now."""
    if not (found := McpServer.objects.filter(name=server).first()):
        names = some(list(McpServer.objects.values_list("name", flat=True))) or "none"
        raise NotFound(f"There is no MCP server called {server[:100]!r}. The servers: {names}.")
    rows = {name: row.name for row in found.tools.all() for name in (row.own_name, row.name)}
    if unknown := [name for name in tools if name not in rows]:
        raise NotFound(f"{server} has no tool {unknown[0][:100]!r}. `jarvis mcp list` shows its tools.")
    chosen = found.tools.filter(name__in=[rows[name] for name in tools or rows])
    chosen.update(requires_confirmation=required, edited_at=timezone.now())
    return found
