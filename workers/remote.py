"""A worker's part in a remote task: offering it to the agents, and taking up the answer that one of them left."""

from orchestration import queries
from orchestration.actions import calls, failures, remote
from orchestration.models import Approval, Task, ToolCall
from workers.transcript import Transcript

PERMIT = "permit"  # the key of the call that stands for sending the check


def answer(task: Task, transcript: Transcript) -> str | None:
    """The agent's answer, unless there is none or it has more to hear. Then the task waits, or ends."""
    is_current = not (task.feedback or task.has_mail) and (not task.check_command or transcript.planned(task.check_key))
    if transcript.turns and is_current and (summary := transcript.answer()) is not None:
        return summary
    if not queries.may_use_remote(task.run.user, task.role_id):
        failures.fail(task, f"The owner has withdrawn this user's grant of the role {task.role_id}.")
    elif not task.check_command or task.preapproved or _check_is_permitted(task, transcript):
        remote.offer(task)
    return None


def _check_is_permitted(task: Task, transcript: Transcript) -> bool:
    """A check runs on the agent's host with no sandbox, so the owner must have written or approved it."""
    if not (permit := transcript.planned(PERMIT)):
        permit = calls.plan_call(task, PERMIT, "run_command", {"command": task.check_command}, ToolCall.Kind.CONTROL)
    if permit.approved_by_owner:
        if not permit.done:
            calls.finish(task, permit, True, "Approved.")
        return True
    if permit.done or permit.approved:
        failures.fail(task, f"The owner did not approve its check, `{task.check_command}`, for the agent's host.")
        return False
    if not permit.waits:
        reason = (
            f"This check would run unconfined on the host of a {task.role_id} agent. Only the owner can approve it."
        )
        calls.ask_person(task, permit, Approval.Kind.TOOL, reason)
    calls.wait_for(task, [permit])
    return False
