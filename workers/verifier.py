"""The chord's callback: code confirms a round's results, and then an independent agent judges them."""

from orchestration import queries
from orchestration.actions import plans, verdicts
from orchestration.actions.change import holding
from orchestration.actions.plans import WRITTEN
from orchestration.models import Task
from orchestration.rules import dag
from orchestration.rules.errors import Refused
from orchestration.rules.states import Status
from orchestration.rules.text import some
from orchestration.workspaces import isolation, landing
from orchestration.workspaces.bases import Clash
from workers import checks, loop
from workers.claims import Claim
from workers.dossier import Dossier

THE_USERS = "newer changes by the user"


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
        loop.converse(claim, Dossier(verifier, members, receipts).brief, must_call="report_verdict")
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
