"""The dialogue of `jarvis channel add`."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from interfaces.cli import prompts
from interfaces.cli.api import Api, Refused, path
from interfaces.cli.output import Failure, Json, note
from interfaces.cli.saved import text_of
from jarvis_project import errors

PATIENCE_SECONDS = 45


class Terminal:
    def tell(self, text: str) -> None:
        note(text, "")

    def show_code(self, content: str) -> None:
        import segno

        segno.make_qr(content).terminal(sys.stderr, compact=True)

    def ask(self, question: str) -> str:
        return prompts.ask(question)


def add(
    api: Api, service: str, name: str | None, given: list[str], user: str | None, *, fallback: bool, pair: bool
) -> Json:
    from assistant.channels import catalog

    api.get("/api/channels", limit=1)  # anyone but the owner is refused before they are asked for a secret
    service = (service or prompts.ask(f"Which service ({', '.join(catalog.SERVICES)})?")).lower()
    try:
        kind = catalog.load(service)
    except errors.Refused as refusal:
        raise Failure(str(refusal)) from None
    is_url, settings = service == "apprise", _settings(kind, dict(map(_setting, given)))
    row = api.post("/api/channels", service=service, settings=settings, name=name, user=user if is_url else None)
    row = _connected(api, row)
    contact = _paired(api, row, user, ask=pair and not is_url)
    if not contact:
        note("To pair someone, have them write to the bot, and give its code to `jarvis channel pair`.")
        return row
    if fallback:
        api.request("PATCH", path("contacts", contact["id"]), {"fallback": True})
    if pair:
        _first_test(api, kind.title, contact)
    if pair and kind.refuses_unprompted:
        _offer_fallback(api, kind.title, contact)
    return row


def _setting(pair: str) -> tuple[str, str]:
    key, equals, value = pair.partition("=")
    if not equals:
        raise Failure("Give each setting as --set KEY=VALUE.")
    if value.startswith("@"):
        value = text_of(Path(value[1:]).expanduser())
    return key.strip(), value.strip()


def _settings(kind: Any, given: Json) -> Json:
    import asyncio

    from pydantic import SecretStr

    from assistant.channels.base import ChannelError

    required = {name: field for name, field in kind.Settings.model_fields.items() if field.is_required()}
    if required.keys() - given.keys():
        note(kind.instructions, "")
    try:
        settings = asyncio.run(kind.sign_in(given, Terminal()))
    except ChannelError as error:
        raise Failure(str(error)) from None
    for name, field in required.items():
        ask = prompts.secret if field.annotation is SecretStr else prompts.ask
        while not settings.get(name):
            settings[name] = ask(f"{(field.description or name).rstrip('.')}:").strip()
    return {name: each.get_secret_value() if isinstance(each, SecretStr) else each for name, each in settings.items()}


def _awaited(api: Api, target: str, is_settled: Callable[[Json], bool]) -> Json:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_settled(row := api.get(target)) and time.monotonic() < deadline:
        time.sleep(0.2)
    return row


def _connected(api: Api, row: Json) -> Json:
    note("Connecting…")
    row = _awaited(api, path("channels", row["id"]), lambda row: row["state"] not in ("connecting", "stopped"))
    if row["state"] != "connected":
        keeps = "" if row["state"] == "signed_out" else " Jarvis keeps trying: see `jarvis channels`."
        raise Failure(f"{row['name']} is not connected. {row['reason'] or 'It has not answered.'}{keeps}")
    return row


def _paired(api: Api, channel: Json, user: str | None, *, ask: bool) -> Json | None:
    """The code is typed, and not taken from whoever writes first, who might be anyone."""
    wanted = (channel["name"], user or api.get("/api/status")["user"])
    known = [row for row in api.rows("/api/contacts") if (row["channel"], row["user"]) == wanted]
    if known:
        return known[0]
    while ask and (code := _optional("Send the bot any message. Type the code that it replies with (Enter to skip):")):
        try:
            return api.post("/api/contacts", code=code, user=user)
        except Refused as refusal:
            note(str(refusal), "yellow")
    return None


def _optional(question: str, ask: Callable[[str], str] = prompts.ask) -> str:
    try:
        return ask(question).strip()
    except EOFError:
        return ""


def _offer_fallback(api: Api, title: str, contact: Json) -> None:
    others = [row for row in api.rows("/api/contacts") if row["user"] == contact["user"] and row["id"] != contact["id"]]
    if any(row["fallback"] for row in others):
        return
    note(f"{title} often refuses a message that is not a reply, so reminders need a fallback.", "yellow")
    named = {row["channel"]: row for row in others}
    question = f"Fallback: {''.join(f'{name}, or ' for name in named)}an Apprise URL (Enter for none):"
    while answer := _optional(question, prompts.secret):
        try:
            if answer in named:
                api.request("PATCH", path("contacts", named[answer]["id"]), {"fallback": True})
            else:
                _add_fallback(api, answer, contact["user"])
            return
        except Failure as refusal:
            note(str(refusal), "yellow")
    note("With no fallback, a missed reminder comes with your next reply. See `jarvis channel fallback`.")


def _add_fallback(api: Api, url: str, user: str) -> None:
    """One that does not take a test is not kept."""
    row = api.post("/api/channels", service="apprise", settings={"url": url}, user=user)
    [contact] = [each for each in api.rows("/api/contacts") if each["channel"] == row["name"]]
    try:
        test(api, contact)
    except Failure:
        api.request("DELETE", path("channels", row["id"]))
        raise
    api.request("PATCH", path("contacts", contact["id"]), {"fallback": True})
    note("A test message was sent to the fallback.", "green")


def _first_test(api: Api, title: str, contact: Json) -> None:
    """After a new sign-in, a service may take nothing for someone who was paired before, until they write."""
    row = _send_test(api, contact)
    if row["status"] == "held":
        note(f"{title} takes no message until you write. Send the bot any message now.", "yellow")
        row = _awaited(api, path("deliveries", row["id"]), lambda row: row["status"] not in ("held", "pending"))
    if row["status"] == "held":
        return note("The test will come when you next write.")
    _delivered(row)
    note("A test message was sent.", "green")


def test(api: Api, contact: Json) -> Json:
    return _delivered(_send_test(api, contact))


def _send_test(api: Api, contact: Json) -> Json:
    target = path("deliveries", api.post(path("contacts", contact["id"], "test"))["id"])
    return _awaited(api, target, lambda row: row["status"] != "pending" or row["attempts"] > 1)


def _delivered(row: Json) -> Json:
    if row["status"] != "sent":
        raise Failure(f"The test was not delivered. {row['error'] or 'See `jarvis channels`.'}")
    return row
