"""Liveness and the sweep: what brings every run to its end whatever dies. Any number of workers may sweep at once."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, Max
from django.db.models.functions import Now
from django.utils import timezone

from orchestration import jobs
from orchestration.actions.change import change
from orchestration.actions.endings import end_run, end_task
from orchestration.actions.scheduling import RESEND_AFTER, requeue, wake
from orchestration.models import Run, Task, Worker
from orchestration.rules.states import RunStatus, Status

LEASE = timedelta(seconds=3)
MAX_CRASHES = 4
LONGEST_RESEND = timedelta(minutes=2)
BATCH = 200


def heartbeat(worker: Worker) -> list[Worker]:
    """Show that this worker is alive, and return the others that claim to be. Each has its `silence`."""
    with transaction.atomic():
        known = list(Worker.objects.select_for_update().annotate(silence=Now() - F("seen_at")).order_by("id"))  # type: ignore[no-redef]
        if known and (outage := min(other.silence for other in known)) > LEASE:
            # Nobody was working: the machine slept, or the services were down. That is not the runs' time.
            Run.objects.filter(deadline__isnull=False).update(deadline=F("deadline") + outage)
        if not Worker.objects.filter(pk=worker.pk).update(seen_at=Now(), alive=True, queues=worker.queues):
            worker.seen_at = Now()
            worker.save(force_insert=True)
    # One that was retired while frozen may have woken, claimed a task, and died before its next heartbeat.
    busy = set(Task.objects.filter(worker_id__isnull=False).values_list("worker_id", flat=True).distinct())
    return [other for other in known if other.pk != worker.pk and (other.alive or other.pk in busy)]


def retire(worker: Worker, *, crashed: bool) -> None:
    """Hand a worker's tasks to the others. It may also have taken messages that it never acted on."""
    for task in Task.objects.filter(worker_id=worker.id):
        recover(task, crashed=crashed)
    with transaction.atomic():
        Worker.objects.filter(pk=worker.pk).update(alive=False)
        latest = Worker.objects.aggregate(latest=Max("seen_at"))["latest"]
        Worker.objects.filter(alive=False, seen_at__lt=latest - timedelta(days=1)).delete()
    resend_all()


def recover(found: Task, *, crashed: bool) -> None:
    """Take a task from a holder that is no longer working on it. Its transcript says where to go on."""
    with change(found.run_id) as c:
        task = Task.objects.get(pk=found.pk)
        if not task.running or task.lease != found.lease:
            return
        if task.crashes + crashed >= MAX_CRASHES:
            reason = f"Its worker died {MAX_CRASHES} times in a row at the same step, so it was given up."
            end_task(c, task, Status.FAILED, reason)
        else:
            c.emit("agent.wakeup", task, after="recovery")
            requeue(c, task, crashes=task.crashes + crashed)


def resend_all() -> None:
    """Messages may have been lost: have the sweep send every unclaimed task again."""
    for task_id in Task.objects.filter(wake_at__isnull=False, status=Status.PENDING).values_list("id", flat=True):
        Task.objects.filter(pk=task_id, status=Status.PENDING).update(wake_at=timezone.now())


def ring_alarms() -> None:
    """Wake tasks whose delay is over, and send again those that nobody has claimed, less and less often."""
    now = timezone.now()
    for found in Task.objects.filter(wake_at__lte=now).order_by("wake_at")[:BATCH]:
        if found.status == Status.PENDING:
            _resend(found, now)
            continue
        with change(found.run_id) as c:
            if task := Task.objects.filter(pk=found.pk, status=Status.BLOCKED, wake_at__lte=now).first():
                wake(c, task)


def _resend(task: Task, now: datetime) -> None:
    pause = min(max(now - task.created_at, RESEND_AFTER), LONGEST_RESEND)
    if Task.objects.filter(pk=task.pk, status=Status.PENDING, wake_at=task.wake_at).update(wake_at=now + pause):
        jobs.send(task)


def enforce_deadlines() -> None:
    for run_id in Run.objects.filter(deadline__lt=timezone.now()).values_list("id", flat=True)[:BATCH]:
        with change(run_id) as c:
            if c.run.deadline and c.run.deadline < c.now:
                end_run(c, RunStatus.FAILED, f"The budget max_seconds ({c.run.limits.max_seconds:g}) was used up.")
