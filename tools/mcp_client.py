"""Talking to an MCP server, over stdio or HTTP. The SDK is large, and is imported on first use."""

import asyncio
import logging
import os
import sys
import tempfile
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from concurrent import futures
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from jarvis_project import keeper, proxies
from jarvis_project.secrets import MASK, redact
from orchestration.rules.text import as_text, clip
from tools.base import Result, ToolError

if TYPE_CHECKING:
    from anyio.from_thread import BlockingPortal
    from mcp import Client
    from mcp.types import ContentBlock

T = TypeVar("T")

SECONDS, POLL_SECONDS, CLOSING_SECONDS = 60.0, 0.05, 10.0
MOST_TOOLS, LAST_WORDS, MOST_COMPLAINTS, LARGEST_EVENT = 500, 600, 2**20, 2**25
INVALID_PARAMS, UNREADABLE = -32602, (-32700, -32600)


class ServerFailed(ToolError):
    """The server's own fault, as against wrong arguments or a cancelled run."""


class Stopped(ToolError):
    """The run was cancelled or interrupted."""


@dataclass(frozen=True, repr=False)
class Server:
    """A program to start, or an address."""

    program: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    folder: Path | None = None
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    sse: bool = False
    secrets: Sequence[str] = ()  # longest first

    def masked(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.masked(key): self.masked(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.masked(inner) for inner in value]
        for secret in self.secrets if isinstance(value, str) else ():
            value = value.replace(secret, MASK)
        return value


class Connection:
    """It lives on a thread of its own, so nothing that the server does can reach a caller but as an error.

    Any number of threads may use it at once.
    """

    def __init__(self, server: Server) -> None:
        self.server, self._refusal = server, ""
        self._ready = futures.Future[tuple["Client", "BlockingPortal"]]()
        self._closing, self._ended = futures.Future[None](), futures.Future[BaseException | None]()
        self._complaints = tempfile.TemporaryFile("a+")  # noqa: SIM115 (closed with the connection)
        threading.Thread(target=self._live, name="mcp", daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
        futures.wait([self._ended], CLOSING_SECONDS)

    def close(self) -> None:
        with suppress(futures.InvalidStateError):
            self._closing.set_result(None)
        self._ended.add_done_callback(lambda _: self._complaints.close())

    def tools(self, stop: threading.Event, timeout: float = SECONDS) -> list[dict[str, Any]]:
        """Each tool's name, description and parameters. Its annotations are a stranger's hints, and are left out."""
        return redact(self.server.masked(self._ask(_list_tools, stop, timeout)))

    def call(self, name: str, arguments: dict[str, Any], stop: threading.Event, timeout: float = SECONDS) -> Result:
        result = self._ask(lambda client: self._call(client, name, arguments), stop, timeout)
        return Result(self.server.masked(result.value), result.ok)

    async def _call(self, client: "Client", name: str, arguments: dict[str, Any]) -> Result:
        from mcp import MCPError

        try:
            reply = await client.call_tool(name, arguments)
        except MCPError as error:
            is_an_answer = type(error) is MCPError and not (error.__cause__ or self._refusal)
            if not is_an_answer or error.code in (INVALID_PARAMS, *UNREADABLE):
                raise
            return Result(str(error), ok=False)  # many servers report a tool's failure so, and are none the worse
        parts = [_in_words(part) for part in reply.content]
        if reply.structured_content and not any(part.type == "text" for part in reply.content):
            parts.append(as_text(reply.structured_content))
        return Result("\n".join(parts), ok=not reply.is_error)

    def _ask(self, act: Callable[["Client"], Awaitable[T]], stop: threading.Event, timeout: float) -> T:
        deadline = time.monotonic() + timeout

        def outcome(future: futures.Future[Any]) -> Any:
            while not future.done() or future.cancelled():  # the connection's end cancels it, and knows the cause
                if self._ended.done():
                    raise self._ended.result() or ConnectionError("the connection was closed")
                if stop.is_set():
                    raise Stopped("Stopped before it finished.")
                if time.monotonic() > deadline:
                    raise TimeoutError(f"it did not answer within {timeout:g} seconds")
                futures.wait([self._ended, *[future] * (not future.done())], POLL_SECONDS, futures.FIRST_COMPLETED)
            return future.result()

        try:
            client, portal = outcome(self._ready)
            if stop.is_set():
                raise Stopped("Stopped before it began.")
            self._forget_old_faults()
            asked = portal.start_task_soon(act, client)
            try:
                return outcome(asked)
            finally:
                asked.cancel()  # the SDK tells the server
        except Stopped:
            raise
        except Exception as error:
            raise self._explained(error) from None

    def _forget_old_faults(self) -> None:
        self._refusal = ""
        if os.fstat(self._complaints.fileno()).st_size > MOST_COMPLAINTS:
            self._complaints.truncate(0)

    def _explained(self, error: BaseException) -> ToolError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        said = clip(self.server.masked(str(error) or type(error).__name__), 2000)
        if getattr(error, "code", None) == INVALID_PARAMS:
            return ToolError(f"Wrong arguments: {said}")
        file = self._complaints.fileno()
        end = os.pread(file, MOST_COMPLAINTS, max(os.fstat(file).st_size - MOST_COMPLAINTS, 0))
        last_words = self.server.masked(end.decode(errors="replace"))[-LAST_WORDS:]
        return ServerFailed(f"The server failed: {said.rstrip('.')}. {self._refusal}{last_words}".strip())

    def _live(self) -> None:
        try:
            asyncio.run(self._hold())
        except BaseException as error:
            self._ended.set_result(error)
        else:
            self._ended.set_result(None)

    async def _hold(self) -> None:
        import anyio
        from anyio.from_thread import BlockingPortal
        from mcp import Client

        logging.getLogger("mcp").setLevel(logging.CRITICAL)  # it would quote what servers say, secrets and all
        closing = asyncio.wrap_future(self._closing)
        with anyio.CancelScope() as starting:
            closing.add_done_callback(lambda _: None if self._ready.done() else starting.cancel())
            connecting = Client(self._transport(), cache=None, validate_tool_results=False)
            async with connecting as client, BlockingPortal() as portal:
                self._ready.set_result((client, portal))
                await asyncio.shield(closing)
                await portal.stop(cancel_remaining=True)

    def _transport(self) -> Any:
        from mcp.client.sse import sse_client
        from mcp.client.stdio import StdioServerParameters, stdio_client

        server = self.server
        if server.sse:
            return sse_client(server.url, httpx_client_factory=self._http, max_sse_event_size=LARGEST_EVENT)
        if server.url:
            return self._streamable()
        kept = ["-EP", keeper.__file__, keeper.WITH_INPUT, *server.program]
        launch = StdioServerParameters(
            command=sys.executable, args=kept, env=dict(server.environment), cwd=server.folder
        )
        return stdio_client(launch, self._complaints)

    @asynccontextmanager
    async def _streamable(self) -> AsyncIterator[Any]:
        from mcp.client.streamable_http import streamable_http_client

        async with (
            self._http() as http,
            streamable_http_client(self.server.url, http_client=http, max_sse_event_size=LARGEST_EVENT) as streams,
        ):
            yield streams

    def _http(self, *_: Any, **__: Any) -> Any:
        import httpx2

        async def note_refusal(reply: httpx2.Response) -> None:
            """The SDK does not pass the status on."""
            if reply.request.method == "POST" or self.server.sse:
                advice = "Check the token in its headers; Jarvis cannot sign in." * (reply.status_code in (401, 403))
                self._refusal = f"It answered HTTP {reply.status_code}. {advice}" * reply.is_error

        return httpx2.AsyncClient(
            headers=dict(self.server.headers),
            timeout=httpx2.Timeout(30, read=None),
            trust_env=not proxies.is_loopback(self.server.url),
            event_hooks={"response": [note_refusal]},
        )


async def _list_tools(client: "Client") -> list[dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    cursors: list[str | None] = [None]
    while client.server_capabilities.tools is not None and len(found) < MOST_TOOLS:
        page = await client.list_tools(cursor=cursors[-1])
        for tool in page.tools:
            found[tool.name] = {
                "name": tool.name,
                "description": tool.description or "",
                "parameters": tool.input_schema,
            }
        if not page.next_cursor or page.next_cursor in cursors:
            break
        cursors.append(page.next_cursor)
    return list(found.values())[:MOST_TOOLS]


def _in_words(part: "ContentBlock") -> str:
    if part.type == "text":
        return part.text
    if part.type == "resource_link":
        return f"[{part.name}: {part.uri}]"
    if part.type == "resource":
        return getattr(part.resource, "text", f"[{part.resource.uri} left out: it is not text]")
    return f"[{part.mime_type} of {len(part.data) * 3 // 4:,} bytes left out]"


def checked_arguments(tool: Mapping[str, Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """`tool` is one of `Connection.tools`. Models write null for "not given", so one that is refused is dropped."""
    from jsonschema import Draft202012Validator  # type: ignore[import-untyped]
    from referencing import Registry

    try:  # with an empty registry, no `$ref` in a stranger's schema is fetched
        faults = Draft202012Validator(tool["parameters"], registry=Registry()).iter_errors
        refused = {fault.path[0] for fault in faults(arguments) if fault.path}
        arguments = {name: value for name, value in arguments.items() if value is not None or name not in refused}
        fault = next(faults(arguments), None)
    except Exception:
        return arguments  # the schema is at fault, so the server must judge
    if fault:
        raise ToolError(f"Wrong arguments: {fault.message[:300]}. {tool['name']} takes {as_text(tool['parameters'])}.")
    return arguments
