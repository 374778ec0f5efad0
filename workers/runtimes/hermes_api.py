"""Hermes Agent's HTTP API, as of 0.19.

A run's event stream can be read once and has no replay. So the facts come from the run's status and its session,
which can be read again at any time, and the stream only brings the text and says when to look.
"""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from typing import Any

import httpx

from gateway.arguments import parse_object
from gateway.types import Message
from jarvis_project import config
from orchestration.actions.handoffs import Call, Report
from orchestration.models import Handoff
from texts import sse

Json = dict[str, Any]

TIMEOUT = httpx.Timeout(20, connect=3)
STREAM_TIMEOUT = httpx.Timeout(90, connect=3)  # Hermes sends a comment every 30 s
FORGOTTEN = "Hermes no longer knows this run, most likely because it was restarted. The request was not sent again."
SKIPPED = "[Tool execution "


class HermesError(Exception):
    """One line that names the setting at fault. Hermes did not act on the call."""


class Busy(HermesError):
    pass


class NoAnswer(HermesError):
    """Hermes may have acted on the call."""


@cache
def _client() -> httpx.Client:
    return httpx.Client(timeout=TIMEOUT, trust_env=False)  # a proxy for the web must not be shown the key


@contextmanager
def _exchange(method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
    settings = config.current()
    if settings.hermes_lacks:
        raise HermesError(settings.hermes_lacks)
    url, key = settings.hermes_url, {"Authorization": f"Bearer {settings.hermes_key}"}
    try:
        with _client().stream(method, url + path, headers=key, **options) as reply:
            if reply.status_code in (401, 403):
                raise HermesError("Hermes refused the key. Set JARVIS_HERMES_KEY to its API_SERVER_KEY.")
            yield reply
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        raise HermesError(f"Cannot reach Hermes at {url} ({error}). Start it, or correct JARVIS_HERMES_URL.") from None
    except httpx.HTTPError as error:
        raise NoAnswer(f"Hermes at {url} did not answer ({error!r}). Check it, and JARVIS_HERMES_URL.") from None


def _call(method: str, path: str, body: Json | None = None, *, gone: tuple[int, ...] = ()) -> Json:
    """Hermes's reply, which is empty if its status is one of `gone`."""
    with _exchange(method, path, json=body) as reply:
        text = reply.read().decode(errors="replace")
    parsed, status = parse_object(text), reply.status_code
    if parsed and (reply.is_success or status in gone):
        return parsed if reply.is_success else {}
    fault = Busy if status == 429 else NoAnswer if status >= 500 else HermesError
    raise fault(f"JARVIS_HERMES_URL should be Hermes's API server, but it answered {status}: {text[:200]!r}.")


def session(handoff: Handoff) -> str:
    return f"jarvis-{handoff.id.hex}"


def start(handoff: Handoff, instructions: str, history: list[Message]) -> str:
    """Not idempotent: each call that arrives starts a run."""
    body = {"input": handoff.request, "instructions": instructions, "conversation_history": history}
    started = _call("POST", "/v1/runs", body | {"session_id": session(handoff)})
    if not started.get("run_id"):
        raise HermesError("JARVIS_HERMES_URL should be Hermes's API server, but it gave no run id.")
    return started["run_id"]


def stop(handoff: Handoff) -> None:
    _call("POST", f"/v1/runs/{handoff.remote_id}/stop", gone=(404,))


def answer(handoff: Handoff, question: str, approve: bool) -> None:
    """Hermes gives an answer to whichever approval is open, so make sure that it is still the one that was shown."""
    if _question(_status(handoff)) == question:
        choice = {"choice": "once" if approve else "deny"}
        _call("POST", f"/v1/runs/{handoff.remote_id}/approval", choice, gone=(404, 409))


def events(remote_id: str) -> Iterator[Json]:
    with _exchange("GET", f"/v1/runs/{remote_id}/events", timeout=STREAM_TIMEOUT) as reply:
        yield from map(json.loads, sse.events(reply.iter_bytes()))


def is_asking(handoff: Handoff) -> bool:
    """Does Hermes still wait for the approval that the person was shown?"""
    return _question(_status(handoff)) == handoff.question


def report(handoff: Handoff) -> Report:
    status = _status(handoff)  # first, so that the session is at least as new
    path = f"/api/sessions/{session(handoff)}"
    totals = _call("GET", path, gone=(404,)).get("session", {})
    said = _call("GET", f"{path}/messages", gone=(404,)).get("data", [])
    return Report(*_outcome(status), _question(status), _calls(handoff, said), _usage(totals, status.get("usage", {})))


def _status(handoff: Handoff) -> Json:
    return _call("GET", f"/v1/runs/{handoff.remote_id}", gone=(404,))


def _question(status: Json) -> str:
    """Approvals have no id, but the status keeps the time of the request until anything else happens."""
    is_open = (status.get("status"), status.get("last_event")) == ("waiting_for_approval", "approval.request")
    return str(status["updated_at"]) if is_open else ""


def _outcome(status: Json) -> tuple[str, str]:
    match status.get("status"):
        case None:
            return Handoff.Outcome.FAILED, FORGOTTEN
        case "completed" if (status.get("output") or "").strip():
            return Handoff.Outcome.COMPLETED, status["output"].strip()
        case "completed" | "failed":
            return Handoff.Outcome.FAILED, f"Hermes failed: {status.get('error') or 'it gave no answer.'}"
        case "cancelled":
            return Handoff.Outcome.STOPPED, "The run was stopped from Hermes's side."
    return "", ""


def _usage(totals: Json, final: Json) -> Json:
    prompt = sum(totals.get(f"{kind}_tokens") or 0 for kind in ("input", "cache_read", "cache_write"))
    return {
        "input_tokens": max(prompt, final.get("input_tokens", 0)),
        "output_tokens": max(totals.get("output_tokens") or 0, final.get("output_tokens", 0)),
        "cost_usd": totals.get("actual_cost_usd") or totals.get("estimated_cost_usd") or 0,
        "model_calls": totals.get("api_call_count") or 0,
    }


def _calls(handoff: Handoff, said: list[Json]) -> list[Call]:
    """The calls that have run and the one in hand. Hermes stores a whole turn's calls before it starts the first."""
    found: list[Call] = []
    waiting: list[tuple[str, Call]] = []
    uses: Counter[str] = Counter()
    for message in said:
        for asked in message.get("tool_calls") or []:
            # Providers reuse ids, and positions shift when Hermes compresses a session.
            uses[name := f"{handoff.id} {asked['id']} {asked['function']['name']}"] += 1
            key = sha256(f"{name} {uses[name]}".encode()).hexdigest()[:16]
            arguments = parse_object(asked["function"]["arguments"]) or {}
            waiting.append((asked["id"], Call(key, asked["function"]["name"], arguments)))
        entry = next((entry for entry in waiting if entry[0] == message.get("tool_call_id")), None)
        if entry:
            waiting.remove(entry)
            text = str(message["content"])
            if not text.startswith(SKIPPED):
                found.append(_finished(entry[1], text))
    return found + [call for _, call in waiting[:1]]


def _finished(call: Call, text: str) -> Call:
    try:
        fields, _ = json.JSONDecoder().raw_decode(text)  # Hermes may append advice for its model
    except ValueError:
        fields = None
    if isinstance(fields, dict):
        call.result = fields
        call.ok = not (fields.get("error") or fields.get("exit_code") or fields.get("success") is False)
    else:
        call.result, call.ok = text, not text.startswith("Error")
    return call
