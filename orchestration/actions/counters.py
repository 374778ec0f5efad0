"""Running totals over all history, at the cost of reading only the latest rows."""

from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.utils import timezone

from orchestration.models import Counters

Totals = Counter[tuple[str, tuple[str, ...]]]  # by name and label values

SETTLED_AFTER = timedelta(minutes=2)  # longer than any transaction takes to commit, or two hosts' clocks differ
STORED_EVERY = timedelta(minutes=1)
BEGINNING = datetime(2000, 1, 1, tzinfo=UTC)


def totals(count: Callable[[datetime, datetime | None], Totals]) -> Totals:
    """`count(after, until)` counts what ended in that time; with no `until`, also what is still going on.

    What has settled is counted once and stored. Of two callers that do so at once, one stores it, and both are right.
    """
    stored = Counters.objects.get_or_create(pk=1, defaults={"up_to": BEGINNING})[0]
    found: Totals = Counter({(name, tuple(labels)): amount for name, labels, amount in stored.totals})
    up_to, settled = stored.up_to, timezone.now() - SETTLED_AFTER
    if settled - up_to > STORED_EVERY:
        found.update(count(up_to, settled))
        with transaction.atomic():
            totals = [[name, labels, amount] for (name, labels), amount in found.items()]
            Counters.objects.filter(pk=1, up_to=up_to).update(up_to=settled, totals=totals)
        up_to = settled
    found.update(count(up_to, None))
    return found
