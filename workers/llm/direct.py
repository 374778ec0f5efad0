"""The plain OpenAI protocol, which is one POST. The makers' client takes four times the CPU to send it."""

import asyncio
import atexit
import json
import os
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from pydantic_core import to_json

from jarvis_project import proxies
from workers.llm.failures import Failure
from workers.llm.models import OPENAI_API

LONGEST_LINE = 2**24
LINGER_SECONDS = 0.1


@cache
def _session(api_base: str) -> aiohttp.ClientSession:
    session = proxies.session_for(api_base)
    atexit.register(
        lambda loop: asyncio.run_coroutine_threadsafe(session.close(), loop).result(), asyncio.get_running_loop()
    )
    return session


async def post(
    api_base: str, api_key: str, body: dict[str, Any], headers: dict[str, str], timeouts: tuple[float, float]
) -> AsyncIterator[Any]:
    """A stream's chunks, or the one whole response. `timeouts` are for connecting, and for silence."""
    request = _session(api_base).post(
        f"{api_base}/chat/completions",
        data=to_json(body),
        headers={"Content-Type": "application/json", **_credentials(api_base, api_key), **headers},
        timeout=aiohttp.ClientTimeout(sock_connect=timeouts[0], sock_read=timeouts[1]),
        read_bufsize=LONGEST_LINE,
        allow_redirects=False,  # the key would not follow, and would seem to be refused
    )
    async with request as response:
        if moved := 300 <= response.status < 400 and response.headers.get("Location"):
            raise Failure(f"it redirects to {moved}. Give that address as api_base", lasting=True)
        if response.status >= 300:
            raise Failure.of_response(response.status, await _json_or_text(response), response.headers)
        kind = response.content_type
        if "event-stream" in kind or (body.get("stream") and "json" not in kind and "html" not in kind):
            async for data in _events(response):
                yield json.loads(data)
        elif isinstance(whole := await _json_or_text(response), str):
            raise Failure(f"the response is not a chat completion: {whole[:2000]}")
        else:
            yield whole


def _credentials(api_base: str, api_key: str) -> dict[str, str]:
    # A password in the address takes the same header.
    found = {"Authorization": f"Bearer {api_key}" if api_key and not urlsplit(api_base).username else ""}
    if api_base == OPENAI_API:
        found["OpenAI-Organization"] = os.environ.get("OPENAI_ORG_ID", "")
        found["OpenAI-Project"] = os.environ.get("OPENAI_PROJECT_ID", "")
    return {name: value for name, value in found.items() if value}


async def _json_or_text(response: aiohttp.ClientResponse) -> Any:
    text = await response.text("utf-8", errors="replace")
    with suppress(ValueError):
        return json.loads(text)
    return text


async def _events(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    """The data of each server-sent event, up to the one that says the stream is done."""
    data = b""
    async for line in response.content:
        if line.startswith(b"data:"):
            data += line[5:]
        elif not line.strip() and data.strip():
            yield data
            data = b""
        if data.strip() == b"[DONE]":
            # A body that is read to its end leaves the connection fit for another call. But the reply is whole anyway.
            with suppress(aiohttp.ClientError, TimeoutError):
                async with asyncio.timeout(LINGER_SECONDS):
                    await response.content.read()
            return
