"""The channels' part of the vital signs."""

from typing import Any

from django.contrib.auth.models import User

from assistant.channels import accounts, outbox
from assistant.models.channels import Account, Delivery


def of(user: User) -> dict[str, Any]:
    mine = accounts.of(user) if user.is_superuser else Account.objects.filter(contacts__user=user).distinct()
    return {
        "channels": [{"name": each.name, "state": accounts.health(each).state} for each in mine],
        "deliveries": {status: outbox.of(user, status).count() for status in (*Delivery.OWED, Delivery.Status.FAILED)},
    }
