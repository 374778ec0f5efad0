"""The switchboard and its stations, on a real event loop."""

import asyncio
import json
from contextlib import suppress

import pytest
from aiohttp import web
from django.db import connections

import voice
from assistant.channels import accounts, outbox, station, switchboard, voice_notes
from assistant.channels.base import Incoming, SignedOut
from assistant.channels.station import aside
from assistant.models import Notification
from assistant.models.channels import Account, Delivery
from jarvis_project.errors import Refused
from orchestration.models import Run
from tests.db.channels.conftest import TOKEN, end
from tests.support.service import free_port
from voice import speech

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    for name in "IDLE_SECONDS", "BUSY_SECONDS":
        monkeypatch.setattr(switchboard, name, 0.03)
    monkeypatch.setattr(station, "FIRST_PAUSE", 0.2)
    monkeypatch.setattr("assistant.channels.station.release_connection", connections.close_all)


async def until(condition):
    async with asyncio.timeout(20):
        while not (value := await aside(condition)):
            await asyncio.sleep(0.02)
    return value


def serve(scene, holders=("one",)):
    async def play():
        boards = [asyncio.create_task(switchboard.Switchboard(holder).run()) for holder in holders]
        try:
            await scene()
        finally:
            for board in boards:
                board.cancel()
                with suppress(asyncio.CancelledError):
                    await board

    asyncio.run(play())


def test_two_processes_send_each_thing_once_and_start_one_run(app):
    words = [f"Word {number}" for number in range(20)]
    for word in words:
        outbox.reply(app.contact, word, word)
    app.written = [Incoming("same", "me", text="Hello")] * 2
    serve(lambda: until(lambda: len(app.taken) >= 20 and Run.objects.exists()), ["one", "two"])
    Account.objects.update(cursor="")  # as if it had crashed before moving past them
    serve(lambda: until(lambda: Account.objects.get().cursor == "2"), ["one", "two"])  # either may hold the lease
    assert app.heard() == words and Run.objects.count() == 1


def test_a_channel_reconnects_and_says_why_until_it_is_signed_out(app, connect):
    app.outages = [OSError(f"no route to /bot{TOKEN}"), SignedOut("The token was revoked.")]

    async def scene():
        down = await until(lambda: Account.objects.filter(state="retrying").first())
        assert down.reason == "OSError: no route to /bot[redacted]"
        await until(lambda: Account.objects.get().state == "signed_out")
        await aside(connect, "phone")
        await until(lambda: accounts.health(Account.objects.get()).state == "connected")

    serve(scene)


@pytest.mark.parametrize("can_speak", [True, False])
def test_a_voice_note_is_answered_in_text_and_sound_and_a_strangers_is_not_fetched(app, monkeypatch, can_speak):
    def speak(user, text, local_only):
        if not can_speak:
            raise voice.VoiceError("No voice.")
        return text.encode()

    async def scene():
        await aside(end, await until(Run.objects.filter(goal="Some sound").first), "Noon.")
        await until(lambda: Delivery.objects.filter(kind="voice", status="sent" if can_speak else "skipped").exists())

    monkeypatch.setattr(speech, "transcribe", lambda user, audio, local_only: audio.decode())
    monkeypatch.setattr(speech, "speak", speak)
    senders = "stranger", "stranger", "me", "me"
    app.written = [Incoming("1", sender, audio={"words": "Some sound"}, spoken=True) for sender in senders]
    serve(scene)
    refusal, text, *sounds = app.taken
    assert len(app.downloads) == 1 and refusal.to == "stranger" and text.text.startswith("Noon.") and not text.audio
    assert [message.audio for message in sounds] == [b"Noon."] * can_speak


def test_a_slow_voice_note_holds_up_only_its_own_chat_and_outlives_a_restart(app, monkeypatch):
    monkeypatch.setattr(speech, "transcribe", lambda user, audio, local_only: audio.decode())
    monkeypatch.setattr(station, "LAST_WORDS_SECONDS", 0.1)
    app.pair(sender="other")
    slow = Incoming("1", "me", audio={"words": "Spoken", "seconds": 600}, spoken=True)
    app.written = [slow, Incoming("2", "me", text="and typed"), Incoming("3", "other", text="/help")]
    serve(lambda: until(lambda: app.taken and app.downloads))
    assert not Run.objects.exists()
    voice_notes.unheard().update(audio={"words": "Spoken"})
    serve(lambda: until(Run.objects.exists))
    assert Run.objects.get().goal == "Spoken\nand typed"


def test_apprise_is_given_text_as_text_and_is_tried_again(owner, connect, caplog):
    port, bodies = free_port(), []

    async def hook(request):
        bodies.append(json.loads(await request.text()))
        return web.Response(status=200 if len(bodies) > 1 else 500)

    async def scene():
        server = web.ServerRunner(web.Server(hook))
        await server.setup()
        await web.TCPSite(server, "127.0.0.1", port).start()
        assert "500" in (await until(Delivery.objects.filter(attempts=1).first)).error
        await aside(Delivery.objects.update, next_try_at=owner.date_joined)
        await until(lambda: Delivery.objects.get().status == "sent")
        await server.cleanup()

    accounts.add(owner, accounts.check(owner, "apprise", {"url": f"json://me:{TOKEN}@127.0.0.1:{port}/hook"}))
    outbox.notify([Notification(user=owner, kind="discovery", text=(text := "<b>a</b> *b* \\n :smile:"))])
    serve(scene)
    assert [body["message"] for body in bodies] == [text, text] and TOKEN not in caplog.text


def test_settings_are_checked_without_loading_the_service_here(owner, monkeypatch):
    monkeypatch.setattr("assistant.channels.catalog.load", None)
    with pytest.raises(Refused, match="Apprise cannot use it"):
        accounts.add(owner, accounts.check(owner, "apprise", {"url": f"nonsense://127.0.0.1/{TOKEN}"}))
