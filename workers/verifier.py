"""The chord's callback: code confirms a round's results, and then an independent agent judges them."""

from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Q

from orchestration import queries
from orchestration.actions import plans, verdicts
from orchestration.actions.change import holding
from orchestration.actions.plans import WRITTEN
from orchestration.models import Approval, Message, Task, ToolCall
from orchestration.rows import prepared
from orchestration.rules import dag
from orchestration.rules.errors import Refused
from orchestration.rules.states import Status
from orchestration.rules.text import as_text, clip, fair_share, some
from orchestration.workspaces import isolation, landing
from orchestration.workspaces.bases import Clash
from workers import briefs, checks, context, doubts, history, loop
from workers.claims import Claim

BRIEF_LINE = 50  # characters, besides the goal and the summary
DOUBTS = (
    "Code compared the words with the receipts, and found these faults. Reject, unless you see that it is mistaken:"
)
THE_USERS = "newer changes by the user"

Receipts = dict[UUID, list[ToolCall]]

_accepted_before = prepared(
    lambda caller, plan: Task.objects.filter(~Q(plan=plan), parent=caller, kind=Task.Kind.WORK, status=Status.COMPLETED)
)
_said_by_user = prepared(lambda run: Message.objects.filter(thread__run=run, sender=None).order_by("id"))
_answered = prepared(lambda run: Approval.objects.filter(run=run, kind=Approval.Kind.QUESTION).exclude(answer=""))


def verify(claim: Claim) -> None:
    verifier = claim.task
    assert verifier.round
    if acceptance := verifier.round.acceptance:
        return _merge(verifier, acceptance)
    members, receipts = verdicts.members(verifier), queries.receipts_by_task(verifier.run)
    if verifier.isolation and (clashes := _review(verifier, members)):
        _send_back(verifier, clashes)
    elif unfinished := [task for task in members if task.status != Status.COMPLETED]:
        failed = [task for task in unfinished if task.status == Status.FAILED] or unfinished
        reason = " ".join(f"Task {task.key}: {task.error}" for task in failed[:5])
        verdicts.reject(verifier, reason, "code", _rework(members, {}))
    elif lost := {
        task.key: " ".join(gone)
        for task in members
        if (gone := checks.vanished(verifier, checks.successes(receipts[task.id])))
    }:
        verdicts.reject(verifier, " ".join(f"Task {key}: {what}" for key, what in lost.items()), "code", lost)
    elif verifier.round.plan.key == WRITTEN and all(task.tool_step for task in members):
        verdicts.accept(verifier, "Every step succeeded, and every check passed.", "code")
    else:
        loop.converse(claim, partial(_brief, members, receipts), must_call="report_verdict")
    return None


def _review(verifier: Task, members: list[Task]) -> dict[str, Clash]:
    """With no isolated work completed there is nothing to lay out, and the folder may be the very thing at fault."""
    has_work = any(task.isolation and task.status == Status.COMPLETED for task in members)
    return isolation.review(verifier) if has_work else {}


def _merge(verifier: Task, acceptance: dict[str, str]) -> None:
    try:
        clashes = landing.land(verifier)
    except Refused as error:
        return verdicts.reject(verifier, str(error), "code", {})
    return _send_back(verifier, clashes) if clashes else verdicts.accept(verifier, **acceptance)


def _send_back(verifier: Task, clashes: dict[str, Clash]) -> None:
    """Each task whose work does not fit starts again from the work that is in its way."""
    feedback = {
        key: f"The changes to {some(files)} conflict with {f'those of {some(rivals)}' if rivals else THE_USERS}."
        for key, (files, rivals) in clashes.items()
    }
    reason = " ".join(f"Task {key}: {what}" for key, what in feedback.items())
    with holding(verifier):
        members = verdicts.members(verifier)
        if any(task.tool_step and task.key in clashes for task in members):
            return verdicts.reject(verifier, f"{reason} A tool step cannot resolve a conflict.", "code", {})
        plans.follow(members, {key: rivals for key, (_, rivals) in clashes.items()})
        return verdicts.reject(verifier, reason, "code", _rework(members, feedback))


def _rework(members: list[Task], feedback: dict[str, str]) -> dict[str, str]:
    """Feedback for the tasks whose work was sent back, unless something else has failed for good."""
    unfinished = [task for task in members if task.status != Status.COMPLETED]
    for reporter in (task for task in unfinished if task.wants_rework):
        for key in reporter.depends_on:
            feedback[key] = f"{feedback.get(key, '')} Task {reporter.key} sent your work back: {reporter.error}".strip()
    again = dag.with_downstream({task.key: task.depends_on for task in members}, feedback)
    return feedback if all(task.key in again for task in unfinished) else {}


def _brief(members: list[Task], receipts: Receipts, claim: Claim) -> str:
    verifier = claim.task
    assert verifier.round and verifier.parent
    plan, caller = verifier.round.plan, verifier.parent
    judged = {call.id for task in members for call in receipts[task.id]}
    earlier = [call for call in receipts[caller.id] if call.id not in judged]
    accepted = _accepted_before(caller.id, plan.id)

    texts = [text for task in members + accepted for text in (task.goal, task.summary)]
    texts += [as_text(part) for call in receipts[caller.id] for part in (call.arguments, call.result)]
    cap = max(fair_share([len(text) for text in texts], context.characters(texts, claim.prompt.room() // 2)), 80)
    request, said = _request(plan, caller, members), [message.content for message in _said_by_user(verifier.run_id)]
    parts = ["The request: " + clip("\n".join(request), max(cap, 4000))]
    parts += [f"The user has since said: {clip(message, max(cap, 1000))}" for message in said]
    if earlier or accepted:
        before = {
            "tasks": [_report(task, [], cap) for task in accepted],
            "receipts": [_receipt(c, cap) for c in earlier],
        }
        parts.append(f"Done before, and not yours to judge: {as_text(before)}")
    reports = [as_text(_report(task, receipts[task.id], cap)) for task in members]
    if sum(map(len, reports)) > (room := context.characters(reports, claim.prompt.room() * 3 // 4)):
        reports = _in_brief(members, receipts, room * 2 // 3)
    parts += ["The tasks to judge:", *reports, briefs.circumstances(verifier)]
    if found := doubts.about(request[0], "\n".join([*request[1:], *said]), members, receipts):
        parts.append("\n- ".join([DOUBTS, *found]))
    return "\n\n".join(parts)


def _in_brief(members: list[Task], receipts: Receipts, room: int) -> list[str]:
    """A line each, for a plan too large for whole receipts. Code has already judged the tool steps."""
    judged = [task for task in members if not task.tool_step]
    cap = max((room // max(len(judged), 1) - BRIEF_LINE) // 2, 20)
    lines = [
        f"There are too many to show whole. {len(members) - len(judged)} tool steps succeeded. The others are given as "
        f"[id, goal, summary, tools that succeeded, the id by which {context.READ_ON} gives the whole summary]."
    ]
    for task in judged:
        tools = {call.tool + " (self-reported)" * bool(call.reported_by) for call in receipts[task.id] if call.ok}
        lines.append(as_text([task.key, task.goal[:cap], task.summary[:cap], sorted(tools), task.id.hex[:8]]))
    return lines


def _request(plan: ToolCall, caller: Task, members: list[Task]) -> list[str]:
    """What was asked, and then what it must be read with."""
    if not verdicts.is_whole_job(plan):
        return [members[0].goal]
    if not caller.is_root:
        return [caller.goal]
    answered = _answered(caller.run_id)
    lines = [caller.run.goal, *(f"Asked {one.reason!r}, the user said: {one.answer}" for one in answered)]
    return lines + [
        f"It follows this in the conversation:\n{turn.in_brief()}" for turn in history.load(caller.run)[-1:]
    ]


def _report(task: Task, receipts: list[ToolCall], cap: int) -> dict[str, Any]:
    return {
        "id": task.key,
        "goal": clip(task.goal, cap),
        "receipts": [_receipt(call, cap) for call in receipts],
        "summary": context.excerpt(task.summary, cap, task.id),
    }


def _receipt(call: ToolCall, cap: int) -> dict[str, Any]:
    arguments = call.arguments if len(text := as_text(call.arguments)) <= cap else clip(text, cap)
    result = call.result if len(text := as_text(call.result)) <= cap else context.excerpt(text, cap, call.id)
    source = {"self_reported": "by a remote agent, and not seen by the system"} if call.reported_by else {}
    return {"tool": call.tool, "arguments": arguments, "ok": call.ok, "result": result} | source
