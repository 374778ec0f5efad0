"""Carrying a claimed task to its end: the request itself, an agent's part of a plan, or a tool step."""

from typing import Any

from orchestration.actions import calls, failures, verdicts
from orchestration.actions.plans import WRITTEN
from orchestration.models import Tool, ToolCall
from orchestration.rules.text import as_text, clip
from orchestration.workspaces import isolation
from workers import briefs, checks, loop, remote
from workers.claims import Claim


def execute(claim: Claim) -> None:
    """Work and hand in, and work again if the code checks send it back."""
    if claim.task.isolation:
        isolation.begin(claim.task)
    while claim.may_go_on():
        if (summary := _work(claim)) is not None and (findings := _inspect(claim, summary)) is not None:
            verdicts.hand_in(claim.task, summary, findings)


def _work(claim: Claim) -> str | None:
    task = claim.task
    if task.remote:
        return remote.answer(claim)
    if task.tool_step:
        step = _standing(claim) or _dictated(claim, f"step:{task.attempt}", ToolCall.Kind.ACTION, **task.tool_step)
        return as_text(step.result) if step else None
    if not task.is_root:
        return loop.converse(claim, briefs.for_worker)
    plan, spoken_to = claim.transcript.dictated(WRITTEN), task.has_mail or claim.transcript.turns
    if plan and not spoken_to and not plan.members.exclude(goal="").exists():
        # With no model in the plan, the answer is the steps' own results.
        return "\n".join(
            f"{key}: {clip(text, 500)}" for key, text in plan.members.order_by("position").values_list("key", "summary")
        )
    return loop.converse(claim, briefs.for_coordinator, must_call=task.run.chore)


def _standing(claim: Claim) -> ToolCall | None:
    """A step's success in an earlier round, if running it again could only repeat its effect."""
    earlier = checks.successes(claim.transcript.calls)[-1:]
    if not earlier or earlier[0].tool == "run_command" or checks.vanished(claim.task, earlier):
        return None  # a command works on files, which the new round may have changed
    return None if Tool.objects.filter(pk=earlier[0].tool, idempotent=True).exists() else earlier[0]


def _inspect(claim: Claim, summary: str) -> list[str] | None:
    """What the code checks find, or None if the task's check command has to wait."""
    task = claim.task
    step = claim.transcript.dictated(f"step:{task.attempt}")
    if step and not step.ok:
        return _blame(claim, step, [f"{step.tool} failed: {clip(summary, 4000)}"])
    findings = checks.findings(task, claim.transcript, summary)
    if findings or not task.check_command:
        return findings
    command = {"command": task.check_command}
    check = _dictated(claim, task.check_key, ToolCall.Kind.CHECK, tool="run_command", arguments=command)
    return _blame(claim, check, checks.failed_check(check)) if check else None


def _blame(claim: Claim, call: ToolCall, findings: list[str]) -> list[str] | None:
    """A plan may say that a step or a check which ran and failed is the fault of the tasks before."""
    if findings and claim.task.reworks and call.started_at:
        failures.send_back(claim.task, " ".join(findings))
        return None
    return findings


def _dictated(claim: Claim, key: str, kind: str, **step: Any) -> ToolCall | None:
    """Make a call that the plan dictates, once, and return it when it is done."""
    if not (call := claim.transcript.dictated(key)):
        call = calls.dictate(claim.task, key, kind=kind, **step)
        claim.transcript.add(None, [call])
    if not call.done:
        loop.run_calls(claim, [call])
    return call if call.done and claim.may_go_on() else None
