"""Requests from a client that keeps the conversation itself."""

from datetime import timedelta

import pytest
from django.utils import timezone

from orchestration.actions import accounts, client_history
from orchestration.actions.client_history import OPENING, Told
from orchestration.models import Run

SECRET, ADVICE = "I have gout.", "Drink water.\nRest the foot."


def told(message, *exchanges):
    return Told(message, list(exchanges), "", "auto")


def start(user, request):
    return client_history.start(user, client_history.place(user, request))


def answered(user, request, answer, ago=timedelta()):
    history = start(user, request)
    Run.objects.filter(pk=history.run_id).update(status="completed", answer=answer, ended_at=timezone.now() - ago)
    return history


@pytest.fixture
def moved(owner, configure):
    """The owner chatted with the local model, then set up a hosted one and chatted with that."""
    configure(model="local")
    answered(owner, told("Hi"), ADVICE)
    answered(owner, told(SECRET), "Done.")
    configure(model="openai/hosted")
    answered(owner, told("Hi"), "Done.")
    return owner


@pytest.mark.parametrize(
    "history, stays_local",
    [
        ([(SECRET, "Done.")], True),
        ([(f"Context: a page.\n{SECRET}", "Done.")], True),
        ([("Rewritten.", "Let me see.\n\nRest the foot.")], True),
        ([("Hi", ADVICE)], True),  # it opens as the later, hosted chat does
        ([("Summarise our chat.", "The user suffers from gout.")], True),
        ([("Hi", "Done.")], False),
        ([("Context: a page.\nHi", "Done.")], False),
        ([(OPENING, "Welcome to the app.")], False),
        ([], False),
    ],
)
def test_a_local_chat_stays_local_however_it_is_retold(moved, history, stays_local):
    assert start(moved, told("And now?", *history)).run.stays_local == stays_local


def test_a_user_with_no_local_chat_is_never_kept_local(moved):
    assert not start(accounts.add_user("ada"), told("And now?", (SECRET, ADVICE))).run.stays_local


@pytest.mark.parametrize(
    "minutes, got_reply, is_marked, joins",
    [(1, False, False, True), (1, True, True, True), (1, True, False, False), (1440, False, True, False)],
)
def test_a_retry_joins_its_run_and_a_request_made_again_on_purpose_does_not(
    owner, minutes, got_reply, is_marked, joins
):
    first = answered(owner, told("Add milk."), "Added.", timedelta(minutes=minutes))
    if got_reply:
        client_history.mark_answered(first.id)
    assert client_history.repeated(owner, told("Add milk."), is_retry=is_marked) == (first if joins else None)
