"""Handing stored events to plug-ins: each event to one worker, at most once."""

from collections.abc import Iterator

from django.db.models import F

from orchestration.models import Event, Run


def take_new_events() -> Iterator[Event]:
    behind = Run.objects.filter(hooked_seq__isnull=False, hooked_seq__lt=F("last_seq"))
    for run in behind.only("status", "hooked_seq", "last_seq"):
        shown = None if run.ended else run.last_seq
        if Run.objects.filter(pk=run.pk, hooked_seq=run.hooked_seq).update(hooked_seq=shown):
            yield from run.events.filter(seq__gt=run.hooked_seq, seq__lte=run.last_seq).order_by("seq")
