from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from assistant.actions import firing
from assistant.channels import accounts, contacts, outbox, sending, splitting, vitals
from assistant.channels.base import Later, Rejected, Unprompted
from assistant.heartbeat import discoveries
from assistant.models import Notification, Reminder
from assistant.models.channels import Account, Delivery
from jarvis_project.errors import Conflict
from tests.db.channels.conftest import HOLDER, go_round, parts, wait


def remind(user, *texts, **fields):
    for text in texts:
        Reminder.objects.create(user=user, text=text, at=timezone.now(), **fields)
    firing.fire_due(timezone.now())
    go_round()


@pytest.fixture
def spare(app, connect, owner):
    spare = connect("spare").pair()
    contacts.choose_fallback(owner, spare.contact.pk, True)
    app.say("/new")
    return spare


def test_news_goes_once_to_the_chat_that_was_last_used(app, connect, owner):
    other = connect("desk").pair()
    remind(owner, "First")
    app.say("/new")
    remind(owner, "Second")
    go_round()
    assert (other.heard(), app.heard()) == (["First"], ["Second"])


def test_what_was_queued_while_the_clock_was_ahead_is_sent_and_holds_up_nothing(app, owner):
    ahead = timezone.now() + timedelta(days=365)
    Reminder.objects.create(user=owner, text="First", at=timezone.now())
    firing.fire_due(timezone.now())
    Delivery.objects.filter(text="First").update(queued_at=ahead, next_try_at=ahead)
    remind(owner, "Second")
    go_round()
    assert app.heard() == ["First", "Second"]


def test_an_occurrence_that_comes_round_again_after_the_clock_went_back_is_sent_again(app, owner):
    remind(owner, "Stretch")
    Reminder.objects.update(status="active", rewound_from=timezone.now() + timedelta(days=1))
    remind(owner)
    assert app.heard() == ["Stretch", "Stretch"]


def test_a_reminder_and_its_delivery_are_one_transaction(app, owner):
    Reminder.objects.create(user=owner, text="Stretch", at=timezone.now())
    with pytest.raises(SystemExit), transaction.atomic():
        firing.fire_due(timezone.now())
        raise SystemExit
    assert not Delivery.objects.exists()
    remind(owner)
    assert app.heard() == ["Stretch"] and Notification.objects.count() == 1


def test_a_discovery_must_matter_and_wait_for_quiet_hours_and_a_local_one_is_not_spelt_out(app, owner, monkeypatch):
    def find(title, importance=4, **fields):
        discoveries.record(owner, key=title, title=title, content="More.", importance=importance, **fields)
        go_round()

    with monkeypatch.context() as patch:
        patch.setattr("assistant.persona.quiet.until", lambda user, now: now)
        find("At night")
    find("Slight", 1)
    assert app.heard() == ["At night\nMore."]
    find("Secret", local_only=True)
    remind(owner, "Secret", local_only=True)
    assert ["local model" in text and "Secret" not in text for text in app.heard()] == [True, True]


def test_retries_keep_the_order_and_wait_as_long_as_they_are_told(app, owner):
    app.faults = [Later("Slow down.", 40), Later("Reset.")]
    remind(owner, "First", "Second")
    wait(seconds=35)
    assert len(app.faults) == 1
    wait(seconds=6)
    assert app.heard() == [] and Delivery.objects.earliest("id").attempts == 1
    wait(seconds=30)
    assert [text.partition(" (late: it was due ")[:2] for text in app.heard()] == [
        (word, " (late: it was due ") for word in ("First", "Second")
    ]


def test_what_cannot_be_delivered_fails_in_sight_and_can_be_retried(app, owner):
    app.faults = [Later("Reset.")] * sending.MOST_ATTEMPTS + [Rejected("Blocked.")]
    remind(owner, "First", "Second", "Third")
    for _ in range(sending.MOST_ATTEMPTS):
        wait(minutes=5)
    second, first = outbox.of(owner, "failed")
    assert (first.error, second.error, len(app.heard())) == ("Reset.", "Blocked.", 1)
    assert vitals.of(owner)["deliveries"]["failed"] == 2
    outbox.retry(owner, first.pk)
    outbox.dismiss(owner, second.pk)
    go_round()
    assert app.heard()[0].startswith("First") and not outbox.of(owner, "failed")
    with pytest.raises(Conflict):
        outbox.retry(owner, first.pk)


def test_a_crash_between_parts_repeats_only_the_part_in_flight(app):
    paragraphs = [letter * 300 for letter in "abc"]
    outbox.reply(app.contact, "key", "\n\n".join(paragraphs))
    on_the_way = parts()
    sending.sent(next(on_the_way)[1])
    unrecorded = next(on_the_way)[1].message
    go_round()
    assert app.taken[0] == unrecorded and app.heard() == paragraphs[1:]


@pytest.mark.parametrize("trouble", ["rejected", "down", "signed out", "removed"])
def test_the_fallback_delivers_what_the_channel_cannot_and_it_is_not_sent_again(app, spare, owner, trouble):
    app.faults = [Rejected("Blocked.") if trouble == "rejected" else Later("Down.", 3600)]
    remind(owner, "Stretch")
    if trouble == "down":
        assert not spare.taken
    elif trouble == "signed out":
        Account.objects.filter(name="phone").update(state="signed_out")
    elif trouble == "removed":
        accounts.remove(owner, app.account.pk)
    wait(seconds=61 if trouble == "down" else 1)
    wait(hours=2)
    assert [text[:7] for text in spare.heard()] == ["Stretch"] and not app.taken
    assert [row.status for row in outbox.of(owner).filter(kind="reminder")] == ["sent", "diverted"]


def test_a_service_that_refuses_unprompted_messages_is_left_alone_until_the_next_reply(app, spare, owner):
    app.faults = [Unprompted("Not now.")] * 2
    remind(owner, "First", "Second")
    remind(owner, "Third")
    wait(seconds=5)
    assert spare.heard() == ["First", "Second", "Third"] and len(app.faults) == 1
    app.faults = []
    missed, reply = app.say("/new")
    assert missed.count("(late: it was due") == 3 and missed.startswith("First") and "new conversation" in reply


def test_a_reminder_that_is_held_for_a_week_fails(app, owner):
    app.faults = [Unprompted("Not now.")]
    remind(owner, "Stretch")
    assert vitals.of(owner)["deliveries"]["held"] == 1
    wait(days=8)
    assert Delivery.objects.get().status == "failed"


def test_a_reminder_that_was_held_for_days_still_goes_out_with_the_next_reply(app, owner):
    app.faults = [Unprompted("Not now.")]
    remind(owner, "Stretch")
    wait(days=3)
    app.write("/new")
    sending.review()
    assert app.say()[0].startswith("Stretch (late")


def test_a_service_that_always_says_later_fails_the_delivery_after_a_day(app, owner):
    app.faults = [Later("Slow down.", 60)] * 5
    remind(owner, "Stretch")
    wait(hours=23)
    assert Delivery.objects.get().status == "pending"
    wait(hours=2)
    assert Delivery.objects.get().status == "failed"


def test_a_channel_passes_to_another_process_only_when_its_lease_has_run_out(app):
    assert accounts.hold(HOLDER) and not accounts.hold("another")
    outbox.reply(app.contact, "key", "Once")
    assert sending.due(HOLDER, timezone.now()) and not sending.due("another", timezone.now())
    Account.objects.update(held_until=timezone.now() - timedelta(seconds=1))
    assert not sending.due(HOLDER, timezone.now()) and accounts.hold("another") and not accounts.hold(HOLDER)


@given(st.text("ab .\n。你😀\u200d\u0301", min_size=1, max_size=200), st.integers(4, 60))
def test_parts_fit_and_lose_nothing(text, longest):
    while text:
        part = splitting.first_part(text, longest, lambda part: len(part.encode()))
        assert 0 < len(part.encode()) <= longest and text.startswith(part)
        text = text[len(part) :]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("One two. Three\n\nFour five six", "One two. Three\n\n"),
        ("One two three. Four five six", "One two three. "),
        ("一二三四五六七八九十一二。三四五六七八九十一", "一二三四五六七八九十一二。"),
        ("a" * 18 + "👩\u200d💻b", "a" * 18),
    ],
)
def test_a_part_ends_at_the_best_break(text, first):
    assert splitting.first_part(text, 20, len) == first
