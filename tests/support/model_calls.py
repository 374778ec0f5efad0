"""Fixtures and shorthand for the model gateway's tests."""

import asyncio
from dataclasses import replace

import pytest

import gateway
from gateway import exchange
from processes import event_loop
from tests.support.scripted import ScriptedModel

KEY = "sk-canary-0123456789"
HELLO = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}]


def tool(name, **properties):
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "function", "function": {"name": name, "description": f"Does {name}.", "parameters": parameters}}


TOOLS = [tool("add_todo", title={"type": "string"}), tool("list_todos")]


@pytest.fixture
def pauses(monkeypatch):
    """The retry waits that were asked for, none of which takes any time."""
    asked = []

    async def record(seconds):
        asked.append(seconds)

    monkeypatch.setattr(exchange, "pause", record)
    return asked


@pytest.fixture
def model(configure, pauses):
    with ScriptedModel() as server:
        configure(model="openai/scripted", api_base=server.url, api_key=KEY)
        yield server


def complete(request, stop=None, on_text=None):
    """Setting `stop` cancels the call."""

    async def cancel_when_stopped(call):
        while not stop.is_set():
            await asyncio.sleep(0.01)
        call.cancel()

    async def watched():
        watcher = asyncio.create_task(cancel_when_stopped(asyncio.current_task())) if stop else None
        try:
            return await gateway.complete(request, on_text=on_text)
        finally:
            if watcher:
                watcher.cancel()

    return event_loop.run(watched())


def ask(messages=HELLO, tools=TOOLS, *, stream=False, stop=None, on_text=None, name="", **fields):
    """One call, paid for again whenever it asks. If streamed, the last attempt's pieces must add up to its text."""
    shown = ""

    def show(offset, piece):
        nonlocal shown
        assert offset in (0, len(shown))
        shown = shown[:offset] + piece

    request = gateway.Request(name, messages, tools, 1000, **fields)
    while True:
        try:
            reply = complete(request, stop, show if stream else on_text)
            break
        except gateway.TryAgain as again:
            request = replace(request, tried=again.tried)
    assert not stream or shown == reply.text
    return reply


def after(reply, messages=HELLO):
    """The conversation once the reply's calls have been run."""
    results = [{"role": "tool", "tool_call_id": call.id, "content": "Done."} for call in reply.calls]
    return [*messages, reply.message, *(results or [{"role": "user", "content": "Go on."}])]


def made(reply):
    return [(call.name, call.arguments) for call in reply.calls if not call.fault]


both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
