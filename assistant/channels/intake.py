"""Storing what people send, once however often it comes, and turning voice notes into text."""

import logging
from hashlib import sha256

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from assistant import voice
from assistant.channels import wording
from assistant.channels.base import Incoming
from assistant.models.channels import Account, Contact, Delivery, Received
from jarvis_project.secrets import redact
from orchestration.rules.plans import MAX_GOAL

log = logging.getLogger(__name__)


def _key(message: Incoming) -> str:
    return sha256(message.id.encode(errors="replace")).hexdigest()


def _welcome(account: Account, message: Incoming) -> QuerySet[Contact]:
    return account.contacts.filter(sender=message.sender, user__is_active=True)


def is_welcome(account: Account, message: Incoming) -> bool:
    return _welcome(account, message).exists()


def is_repeat(account: Account, message: Incoming) -> bool:
    return Received.objects.filter(contact__account=account, contact__sender=message.sender, key=_key(message)).exists()


@transaction.atomic
def store(account: Account, message: Incoming, *, speaks: bool, audio: bytes | None = None, why: str = "") -> None:
    """`why` says why a voice note could not be fetched."""
    if not (contact := _welcome(account, message).select_for_update(of=["self"]).first()):
        return
    contact.language = wording.language_of(message.text) or contact.language
    contact.context, contact.heard_at, contact.closed = message.context or contact.context, timezone.now(), False
    contact.save(update_fields=["language", "context", "heard_at", "closed"])
    contact.deliveries.filter(status=Delivery.Status.HELD).update(status=Delivery.Status.PENDING, error="")
    text, fault = redact(message.text).strip()[: MAX_GOAL + 1], ""
    if message.unreadable:
        fault = wording.say(contact, "unreadable", what=message.unreadable)
    elif why or (message.spoken and not text and audio is None):
        fault = wording.say(contact, "unheard", why=redact(why))
    wants_audio = speaks and bool(message.spoken or message.audio)
    fields = {"user": contact.user, "text": text, "audio": audio, "fault": fault, "wants_audio": wants_audio}
    Received.objects.get_or_create(contact=contact, key=_key(message), defaults=fields)


def untranscribed() -> QuerySet[Received]:
    return Received.objects.filter(status=Received.Status.NEW, audio__isnull=False)


def next_note(accounts: list[Account]) -> int | None:
    return untranscribed().filter(contact__account__in=accounts).order_by("id").values_list("pk", flat=True).first()


def transcribe(id: int) -> None:
    if not (note := untranscribed().filter(pk=id).first()):
        return
    conversation = note.contact.conversation
    latest = conversation and conversation.runs.order_by("-created_at").first()
    text, why = "", ""
    try:
        text = voice.transcribe(note.user, bytes(note.audio or b""), local_only=bool(latest and latest.stays_local))
    except voice.VoiceError as error:
        why = str(error)
    except Exception:
        log.exception("Voice note %s could not be transcribed", id)
    fault = "" if text else wording.say(note.contact, "unheard", why=redact(why))
    untranscribed().filter(pk=id).update(text=redact(text).strip(), fault=fault, audio=None)
