"""A remote agent's side of a task: claiming it, and reporting progress, a result or a failure.

The agent stands where a local task has its model. What it is told and what it answers are turns of the task's
transcript, and a worker takes the task before and after: to offer it, and to check and hand in the answer.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.db.models import IntegerField
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast
from django.utils import timezone

from jarvis_project.errors import Conflict, NotFound
from jarvis_project.secrets import redact
from orchestration import events, queries
from orchestration.actions import calls, failures, messages, remote_agents, steps
from orchestration.actions.change import Change, LeaseLost, change, holding
from orchestration.actions.scheduling import move, park, requeue
from orchestration.models import Approval, Assignment, RemoteAgent, Task, ToolCall, Turn
from orchestration.rules.remote import Evidence, reported_check
from orchestration.rules.states import Status, Wait
from orchestration.store import rows
from orchestration.store.rows import insert, update
from texts.display import clip

STALE = "The lease is stale: the task has ended, is paused, or went to another agent. Abandon it, and claim again."


def offer(task: Task) -> None:
    """Leave the task for an agent of its role. It holds no slot until one claims it."""
    with holding(task) as c:
        park(c, task, Wait.AGENT, why=queries.absent_agents([task.role_id]).get(task.role_id, ""))
        c.on_commit(events.offer(task.role_id))


def claim(agent: RemoteAgent, working_on: Collection[UUID] | None) -> Task | None:
    return _undelivered(agent, working_on) or _next(agent)


def _undelivered(agent: RemoteAgent, working_on: Collection[UUID] | None) -> Task | None:
    """A task whose claim's reply seems lost: the agent asks again, and has never said a word about it."""
    now, held = timezone.now(), agent.assignments.filter(task__worker_id=agent.id, task__interrupted=False)
    if working_on is None:
        held = held.filter(sent_at__lt=now - remote_agents.heartbeat_interval() / 3)
    if assignment := held.exclude(task__in=working_on or ()).select_related("task").first():
        update(assignment, sent_at=now)
        return assignment.task
    return None


def _next(agent: RemoteAgent) -> Task | None:
    slots = Cast(KeyTextTransform("max_parallel_tasks", "run__budget"), IntegerField())
    ready = Task.objects.filter(role=agent.role_id, waiting_for=Wait.AGENT, interrupted=False)
    ready = ready.filter(run__slots_used__lt=slots).order_by("created_at", "position")
    while found := ready.first():
        with change(found.run_id) as c:
            if task := ready.filter(pk=found.pk).first():
                return _assign(c, task, agent)
    return None


def _assign(c: Change, found: Task, agent: RemoteAgent) -> Task | None:
    move(c, found, Status.PENDING)
    if task := steps.claim(found, agent.id):
        c.emit("agent.wakeup", task, after=Wait.AGENT, remote_agent=agent.name, remote_agent_id=str(agent.id))
        Assignment.objects.update_or_create(agent=agent, task=task, defaults={"lease": task.lease, "sent_at": c.now})
        answered = task.calls.filter(turn=task.turn_count - 1, approvals__status=Approval.Status.APPROVED)
        news = [*answered.values_list("result", flat=True), task.feedback]
        news += map(messages.for_agent, messages.collect(task) if task.has_mail else [])
        if any(news):
            steps.tell(task, "\n\n".join(filter(None, news)))
    return task


@contextmanager
def leased(agent: RemoteAgent, task_id: UUID, lease: str) -> Iterator[Task]:
    if not (task := Task.objects.filter(pk=task_id, role=agent.role_id).first()):
        raise NotFound(f"There is no task with the id {task_id} for the role {agent.role_id}.")
    if task.worker_id != agent.id or str(task.lease) != lease:
        raise Conflict(STALE)
    try:
        yield task
    except LeaseLost:
        raise Conflict(STALE) from None


def progress(agent: RemoteAgent, task_id: UUID, lease: str, message: str) -> None:
    with leased(agent, task_id, lease) as task, holding(task) as c:
        if task.interrupted:
            requeue(c, task)
        else:
            agent.assignments.filter(task=task).update(sent_at=None)
            state = {"status": task.status, "waiting_for": "", "attempt": task.attempt}
            c.emit("agent.task.progress", task, id=task.key, **state, message=clip(redact(message), 2000))
    if task.interrupted:
        raise Conflict(STALE)


def answer(task: Task, said: dict[str, Any], evidence: Sequence[Evidence]) -> None:
    """Store a result, and send the task to a worker for the code checks."""
    with holding(task) as c:
        _close_turn(c, task, said, [entry for entry in evidence if not entry.is_only(task.check_command)])
        if task.check_command:
            check = reported_check(task.check_command, evidence)
            _record(c, task, task.check_key, check, ToolCall.Kind.CHECK, len(evidence))
        requeue(c, task)


def failure(
    agent: RemoteAgent, task_id: UUID, lease: str, level: failures.Level, reason: str, evidence: Sequence[Evidence]
) -> None:
    said = saying(agent, lease, reason) | {"level": level}
    if is_repeat(task_id, said):
        return
    with leased(agent, task_id, lease) as task, holding(task) as c:
        turn = _close_turn(c, task, said, evidence)
        call = ToolCall(run_id=task.run_id, task=task, key=f"{turn.position}.0", turn=turn.position)
        call.kind, call.tool = ToolCall.Kind.CONTROL, "report_failure"
        call.arguments = {"level": level, "reason": said["content"]}
        insert([call])
        failures.report(task, call, level, said["content"])
        if call.waits:
            calls.wait_for(task, [call])


def saying(agent: RemoteAgent, lease: str, text: str) -> dict[str, Any]:
    return redact({"role": "assistant", "content": text, "agent": str(agent.id), "lease": lease})


def is_repeat(task_id: UUID, said: dict[str, Any]) -> bool:
    return said in Turn.objects.filter(task=task_id).values_list("message", flat=True)


def _close_turn(c: Change, task: Task, said: dict[str, Any], evidence: Sequence[Evidence]) -> Turn:
    turn = Turn(task=task, position=task.turn_count, message=said, fault=said.get("level", ""))
    insert([turn])
    update(task, turn_count=turn.position + 1, crashes=0)
    task.assignments.filter(lease=task.lease).delete()
    for position, entry in enumerate(evidence):
        _record(c, task, f"reported:{task.lease}.{position}", entry, ToolCall.Kind.ACTION, position)
    return turn


def _record(c: Change, task: Task, key: str, entry: Evidence, kind: str, position: int) -> None:
    call = ToolCall(run_id=task.run_id, task=task, key=key, position=position, kind=kind)
    call.tool, call.arguments = redact(entry.tool), redact(entry.arguments)
    call.reported_by = rows.get(RemoteAgent, task.worker_id).name
    insert([call])
    if entry.ran:
        calls.mark_started(c, task, call)
    calls.close(c, task, call, entry.ok, entry.result)
