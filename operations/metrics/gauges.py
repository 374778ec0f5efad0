"""How things stand now. Every query here reads only what is unfinished, by an index."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Count, Min, QuerySet
from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily

from assistant.models import Reminder
from assistant.models.channels import Account, Delivery
from orchestration import queries
from orchestration.actions import traces
from orchestration.models import Approval, RemoteAgent, Run, Task
from orchestration.rules.states import UNFINISHED, RunStatus, Status, Wait


def gauges() -> Iterator[GaugeMetricFamily]:
    runs = Run.objects.filter(user__in=User.objects.all(), ended_at=None)
    live = [status for status in RunStatus if status not in Run.ENDED]
    yield _by("runs", "Runs that have not ended.", "status", live, _counted(runs, "status"))
    yield from _team(Task.objects.filter(run__in=runs, status__in=UNFINISHED))
    asked = _counted(Approval.objects.filter(status=Approval.Status.PENDING), "kind")
    yield _by("approvals_pending", "Approvals and questions that wait for a person.", "kind", Approval.Kind, asked)
    yield _deliveries()
    now = timezone.now()
    due = Reminder.objects.filter(status=Reminder.Status.ACTIVE, at__lte=now, run=None).aggregate(at=Min("at"))["at"]
    overdue = (now - (due or now)).total_seconds()
    yield GaugeMetricFamily("jarvis_reminder_overdue_seconds", "The age of the oldest unfired reminder.", overdue)
    yield GaugeMetricFamily("jarvis_traces_unsent", "Ended runs whose traces wait.", traces.unsent().count())


def _team(unfinished: QuerySet[Task]) -> Iterator[GaugeMetricFamily]:
    roles = queries.roles()
    names, queued = [role.name for role in roles], Counter[str]()
    tasks = Counter({(name, str(status)): 0 for name in names for status in UNFINISHED})
    for role, status, reason, number in unfinished.values_list("role", "status", "waiting_for").annotate(n=Count("*")):
        tasks[role, status] += number
        queued[role] += number if status == Status.PENDING or reason == Wait.AGENT else 0
    yield _by_status("tasks", "Tasks that have not ended.", "role", tasks)
    yield _by("queue_depth", "Tasks that are ready, and that nobody has taken.", "role", names, queued)
    served = list(queries.live_workers().values_list("queues", flat=True))
    yield GaugeMetricFamily("jarvis_workers", "Worker processes that are alive.", len(served))
    takers = Counter(queue for queues in served for queue in queues)
    takers.update(_counted(RemoteAgent.objects.filter(online=True), "role"))
    yield _by("role_workers", "Live workers or remote agents that serve a role.", "role", names, takers)


def _deliveries() -> GaugeMetricFamily:
    statuses = [status.value for status in (*Delivery.OWED, Delivery.Status.FAILED)]
    numbers = dict.fromkeys(product(Account.objects.values_list("name", flat=True), statuses), 0)
    undelivered = Delivery.objects.filter(user__in=User.objects.all(), status__in=statuses)
    for channel, status, number in undelivered.values_list("channel", "status").annotate(number=Count("*")):
        numbers[channel, status] = number
    return _by_status("deliveries", "Messages that wait in the outbox, or that failed.", "channel", numbers)


def _by_status(name: str, text: str, label: str, numbers: Mapping[tuple[str, str], int]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"jarvis_{name}", text, labels=[label, "status"])
    for values, number in numbers.items():
        family.add_metric(values, number)
    return family


def _counted(rows: QuerySet[Any], column: str) -> dict[str, int]:
    return dict(rows.order_by().values_list(column).annotate(number=Count("*")))


def _by(name: str, text: str, label: str, values: Iterable[str], numbers: Mapping[str, int]) -> GaugeMetricFamily:
    """Every value has a series, since an alert cannot compare one that is absent."""
    family = GaugeMetricFamily(f"jarvis_{name}", text, labels=[label])
    for value in values:
        family.add_metric([str(value)], numbers.get(value, 0))
    return family
