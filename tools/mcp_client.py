"""Talking to an MCP server over stdio. Each exchange starts the server and ends it, so one that hangs or dies fails
that call alone. The SDK is large, and is imported on first use."""

import asyncio
import tempfile
import threading
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from orchestration.rules.text import as_text
from tools.base import Result, ToolError

if TYPE_CHECKING:
    from mcp import Client

T = TypeVar("T")

SECONDS, POLL_SECONDS = 60.0, 0.05
MOST_TOOLS, LAST_WORDS = 200, 600
INVALID_PARAMS = -32602


class ServerFailed(ToolError):
    """The server's own fault, as against wrong arguments or a cancelled run."""


@dataclass(frozen=True)
class Server:
    program: Sequence[str]
    environment: Mapping[str, str]
    folder: Path


def list_tools(server: Server, stop: threading.Event, timeout: float = SECONDS) -> list[dict[str, Any]]:
    """Each tool's name, description and parameters. Its annotations are a stranger's hints, and are left out."""

    async def listing(client: "Client") -> list[dict[str, Any]]:
        page = await client.list_tools()
        found = list(page.tools)
        while page.next_cursor and len(found) < MOST_TOOLS:
            page = await client.list_tools(cursor=page.next_cursor)
            found += page.tools
        return [
            {"name": tool.name, "description": tool.description or "", "parameters": tool.input_schema}
            for tool in found[:MOST_TOOLS]
        ]

    return _exchange(server, listing, stop, timeout)


def check_arguments(tool: Mapping[str, Any], arguments: dict[str, Any]) -> None:
    """`tool` is one of `list_tools`. With an empty registry, no `$ref` in a stranger's schema is fetched."""
    from jsonschema import Draft202012Validator  # type: ignore[import-untyped]
    from referencing import Registry

    try:
        fault = next(Draft202012Validator(tool["parameters"], registry=Registry()).iter_errors(arguments), None)
    except Exception:
        return  # the schema is at fault, so the server must judge
    if fault:
        raise ToolError(f"Wrong arguments: {fault.message[:300]}. {tool['name']} takes {as_text(tool['parameters'])}.")


def call_tool(
    server: Server, name: str, arguments: dict[str, Any], stop: threading.Event, timeout: float = SECONDS
) -> Result:
    reply = _exchange(server, lambda client: client.call_tool(name, arguments), stop, timeout)
    text = "\n".join(part.text if part.type == "text" else f"[{part.type} left out]" for part in reply.content)
    return Result(text or as_text(reply.structured_content or ""), ok=not reply.is_error)


def _exchange(server: Server, act: Callable[["Client"], Awaitable[T]], stop: threading.Event, timeout: float) -> T:
    import anyio
    from mcp import Client, MCPError, StdioServerParameters
    from mcp.client.stdio import stdio_client

    command, *rest = server.program
    parameters = StdioServerParameters(command=command, args=rest, env=dict(server.environment), cwd=server.folder)
    deadline, answers = time.monotonic() + timeout, list[T]()

    async def watch(scope: anyio.CancelScope) -> None:
        while not stop.is_set() and time.monotonic() < deadline:
            await anyio.sleep(POLL_SECONDS)
        scope.cancel()

    async def talk() -> None:
        async with anyio.create_task_group() as group:
            group.start_soon(watch, group.cancel_scope)
            async with Client(stdio_client(parameters, errors)) as client:
                answers.append(await act(client))
            group.cancel_scope.cancel()

    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        fault = f"it did not answer within {timeout:g} seconds"
        try:
            if not stop.is_set():
                asyncio.run(talk())
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            if isinstance(error, MCPError) and error.code == INVALID_PARAMS:
                raise ToolError(f"Wrong arguments: {error}") from None
            fault = str(error) or type(error).__name__
        if answers:
            return answers[0]
        if stop.is_set():
            raise ToolError("Stopped before it finished.")
        errors.seek(max(errors.seek(0, 2) - LAST_WORDS, 0))
        raise ServerFailed(f"The server failed: {fault}. {errors.read(LAST_WORDS)}".strip())
