import uuid
from enum import StrEnum

from django.db import models
from django.utils import timezone


def choices(values: type[StrEnum]) -> list[tuple[str, str]]:
    return [(value.value, value.replace("_", " ")) for value in values]


class Record(models.Model):
    """A row whose id is known before it is stored, and safe to show."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True
