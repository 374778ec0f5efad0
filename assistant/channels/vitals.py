"""The channels' part of the vital signs, and what of theirs may be pruned."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from assistant.channels import accounts, contacts, outbox
from assistant.models.channels import Account, Contact, Delivery, Received

KEPT = timedelta(days=30)  # far longer than any service goes on repeating a message


def of(user: User) -> dict[str, Any]:
    mine = accounts.of(user) if user.is_superuser else Account.objects.filter(contacts__user=user).distinct()
    return {
        "channels": [{"name": each.name, "state": accounts.health(each).state} for each in mine],
        "deliveries": {status: outbox.of(user, status).count() for status in (*Delivery.OWED, Delivery.Status.FAILED)},
    }


def outlived() -> list[QuerySet[Any]]:
    """A failed delivery stays until it is retried or dismissed."""
    old = timezone.now() - KEPT
    return [
        Received.objects.filter(status=Received.Status.DONE, created_at__lt=old),
        Delivery.objects.filter(queued_at__lt=old)
        .exclude(status__in=[*Delivery.OWED, Delivery.Status.FAILED])
        .exclude(approval__status="pending"),
        Contact.objects.filter(contacts.expired()),
    ]
