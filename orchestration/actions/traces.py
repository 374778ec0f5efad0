"""Runs whose traces have yet to be sent. A trace is made from a run's rows once it has ended."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from jarvis_project import config
from orchestration.models import Run

_TRACEPARENT = re.compile(r"00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}")
_caller: ContextVar[str] = ContextVar("traceparent", default="")


@contextmanager
def called_from(traceparent: str) -> Iterator[None]:
    """A run that starts in here joins the caller's trace. A malformed header is ignored, as W3C Trace Context asks."""
    token = _caller.set(traceparent if _TRACEPARENT.fullmatch(traceparent) else "")
    try:
        yield
    finally:
        _caller.reset(token)


def mark(run: Run) -> None:
    """Call this before the run is stored, so that it costs no statement."""
    run.unsent_trace = _caller.get() if config.current().otlp_endpoint else None


def unsent() -> QuerySet[Run]:
    return Run.objects.filter(unsent_trace__isnull=False, ended_at__isnull=False)


@transaction.atomic
def close(run_ids: Collection[UUID]) -> None:
    Run.objects.filter(pk__in=run_ids).update(unsent_trace=None)
