from datetime import timedelta

import pytest
from django.contrib import admin
from django.test import Client
from django.utils import timezone

from assistant.channels import accounts, contacts, intake, outbox, retention, wanted, wording
from assistant.channels.base import Incoming, Rejected
from assistant.models.channels import Account, Contact, Delivery, Received
from jarvis_project import config
from jarvis_project.errors import NotFound
from orchestration.actions import accounts as users
from orchestration.actions import pruning
from orchestration.models import Run
from tests.db.channels.conftest import TOKEN, finish, go_round, latest, wait

admin.autodiscover()


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def post(client, path, **body):
    return client.post(path, body, content_type="application/json")


def test_a_stranger_is_told_one_code_and_nothing_of_theirs_is_stored(app, owner):
    message = Incoming("1", "stranger", text="Delete everything")
    code = contacts.refuse(app.account, message).split()[-1]
    intake.store(app.account, message, speaks=False)
    assert contacts.refuse(app.account, message) == "" and not Received.objects.exists()
    typed = " ".join(chr(ord(sign) + 0xFEE0) for sign in code.lower())  # full-width, as a Chinese keyboard gives
    assert contacts.pair(owner, typed).user == owner
    for stale in code, "":
        with pytest.raises(NotFound):
            contacts.pair(owner, stale)


def test_a_crowd_of_strangers_is_bounded_and_their_codes_expire(app, owner):
    lines = [contacts.refuse(app.account, Incoming("1", f"s{number}")) for number in range(70)]
    strangers = Contact.objects.filter(user=None)
    assert sum(map(bool, lines)) == strangers.count() == contacts.MOST_STRANGERS
    strangers.update(refused_at=timezone.now() - timedelta(hours=2))
    assert contacts.refuse(app.account, Incoming("1", "late")) and strangers.count() == contacts.MOST_STRANGERS
    strangers.update(refused_at=timezone.now() - timedelta(days=2))
    with pytest.raises(NotFound):
        contacts.pair(owner, lines[5].split()[-1])


def test_a_disabled_user_is_refused_even_what_they_had_already_sent(connect):
    app = connect("phone").pair(guest := users.add_user("guest"))
    app.write("Sent just before")
    outbox.reply(app.contact, "key", "Private")
    users.change_user(guest, is_active=False)
    assert app.say("Hello") == [] and not Run.objects.exists() and Delivery.objects.get().status == "failed"
    assert "disabled" in contacts.refuse(app.account, Incoming("2", "me"))


def test_a_contact_that_is_paired_anew_gets_nothing_of_its_former_user(app, owner):
    app.say("Private words", id="same")
    run = latest()
    outbox.reply(app.contact, "key", "Private")
    contacts.unpair(owner, app.contact.pk)
    app.pair(users.add_user("guest"))
    finish(run, "A private answer")
    assert app.say("Private words", id="same") == [] and latest() == run
    assert app.say("Hello") == [] and latest().conversation != run.conversation
    assert outbox.of(owner, "failed").get().error == "Its contact was unpaired."


def test_only_the_owner_manages_channels_and_each_user_sees_their_own(app, owner):
    outbox.reply(app.contact, "key", "Private words")
    guest, row = signed_in(users.add_user("guest")), Delivery.objects.get()
    refused = [
        guest.get("/api/channels"),
        post(guest, "/api/channels", service="apprise", settings={"url": "json://127.0.0.1"}),
        guest.delete(f"/api/channels/{app.account.pk}"),
        post(guest, "/api/contacts", code="ABCDEFGH"),
        guest.post("/contacts/pair", {"code": "ABCDEFGH", "user": "guest"}),
        guest.post(f"/channels/{app.account.pk}/remove"),
    ]
    assert {reply.status_code for reply in refused} == {403}
    paths = [f"/contacts/{app.contact.pk}/{verb}" for verb in ("test", "unpair", "fallback")]
    paths += [f"{base}/deliveries/{row.pk}/{verb}" for verb in ("retry", "dismiss") for base in ("", "/api")]
    assert {guest.post(path).status_code for path in paths} == {404}
    assert guest.get(f"/api/deliveries/{row.pk}").status_code == 404
    for path in "/api/contacts", "/api/deliveries", "/channels", "/api/status":
        assert "phone" in signed_in(owner).get(path).text and "phone" not in guest.get(path).text.replace(
            "microphone", ""
        )


def test_credentials_are_shown_nowhere(app, owner):
    app.write("Hello", context={"reply": "a-reply-token"})
    app.faults = [Rejected(f"No such bot as {TOKEN}")]
    app.say("/help")
    client, sealed = signed_in(owner), Account.objects.get().sealed
    paths = ["/api/channels", "/api/contacts", "/api/deliveries", "/channels", "/channels?failed"]
    for model in Account, Contact, Received, Delivery:
        listing = f"/admin/assistant/{model._meta.model_name}/"
        paths += [listing, f"{listing}?q=phone", f"{listing}{model.objects.first().pk}/change/"]
    replies = [client.get(path) for path in paths]
    assert {reply.status_code for reply in replies} == {200} and "No such bot as [redacted]" in replies[2].text
    replies.append(post(client, "/api/channels", service="telegram", settings={"token": TOKEN, "app": [TOKEN]}))
    assert replies[-1].status_code == 400 and TOKEN not in sealed
    assert not any(secret in reply.text for reply in replies for secret in (TOKEN, sealed, "a-reply-token"))


def test_a_stranger_is_paired_from_admin_and_from_the_console(app, owner):
    client, guest = signed_in(owner), users.add_user("guest")
    codes = [contacts.refuse(app.account, Incoming("1", name, f"<b>{name}")).split()[-1] for name in "ab"]
    assert codes[0] in (page := client.get("/channels").text) and "<b>a" not in page
    client.post("/contacts/pair", {"code": codes[0], "user": "guest"})
    chosen = Contact.objects.get(code=codes[1]).pk
    client.post("/admin/assistant/contact/", {"action": "pair", "_selected_action": chosen, "user": "guest"})
    go_round()
    assert guest.contacts.count() == 2 and app.heard() == [wording.ENGLISH["paired"].format(user="guest")] * 2


def test_setting_up_again_keeps_contacts_and_the_process_is_wanted_until_the_last_channel_goes(app, connect, owner):
    (config.home() / "secrets/channels").unlink()
    Account.objects.update(held_until=timezone.now() - timedelta(seconds=1))
    assert accounts.hold("any") == [] and "Set it up again" in accounts.health(Account.objects.get()).reason
    again = connect("phone")
    again.contact = app.contact
    assert "/stop" in again.say("/help")[0]
    accounts.retire()
    assert wanted.mark().exists()
    accounts.remove(owner, app.account.pk)
    accounts.retire()
    assert not wanted.mark().exists()


def test_old_rows_are_pruned_but_not_a_failed_delivery(app):
    app.faults = [None, Rejected("No.")]
    app.say("/help", "/new")
    wait(days=31)
    Received.objects.update(created_at=timezone.now() - timedelta(days=31))
    pruner = pruning.Pruner(retention.outlived)
    for _ in range(5):
        pruner.step()
    assert not Received.objects.exists() and Delivery.objects.get().status == "failed"


def test_every_phrase_has_its_chinese():
    assert wording.CHINESE.keys() == wording.ENGLISH.keys()
