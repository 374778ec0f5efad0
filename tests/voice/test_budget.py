"""From the API through the voice process's own server, on a thread, to a stand-in provider."""

import socket
import threading

import pytest

from orchestration.actions import accounts
from orchestration.models import DailySpend
from tests.support.speech import said, seconds
from voice import link
from voice.engine import server


@pytest.fixture(autouse=True)
def owner(transactional_db, client, provider, monkeypatch):
    def connect():
        near, far = socket.socketpair()
        threading.Thread(target=server._attend, args=[far]).start()
        return near

    monkeypatch.setattr(link, "_connect", connect)
    client.force_login(accounts.ensure_owner())


def speak(client):
    return client.post("/api/voice/speech", {"text": "Word " * 59 + "done."}, "application/json")


def test_what_a_provider_charges_counts_towards_the_users_day(client):
    assert speak(client).status_code == 200
    spoken = DailySpend.objects.get()
    assert (spoken.tokens, spoken.cost_usd) == (500, pytest.approx(300 * 15 / 1e6))
    assert client.post("/api/voice/transcriptions", said(), "audio/wav").status_code == 200
    assert DailySpend.objects.get().cost_usd - spoken.cost_usd == pytest.approx(seconds(said()) * 0.006 / 60, rel=0.3)


@pytest.mark.parametrize(("limit", "amount"), [("daily_tokens", 900), ("daily_cost_usd", 0.008)])
def test_a_call_that_the_day_cannot_pay_for_is_not_made(client, provider, configure, limit, amount):
    configure(provider.settings(), **{limit: amount})
    assert speak(client).status_code == 200
    refused = speak(client)
    assert refused.status_code == 429 and limit in refused.json()["error"]["message"] and len(provider.requests) == 1
