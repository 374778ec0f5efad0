"""What looks wrong when agents' words are laid beside their receipts.

These are rules of thumb, and each can be wrong, so unlike a code check a doubt rejects nothing. The verifier is told.
"""

from uuid import UUID

from orchestration.models import Task, ToolCall
from workers.verification.doubts import conduct, coverage, figures, planted, times
from workers.verification.doubts.work import Receipt, Work, flat

MOST = 8
RULES = (
    conduct.failed,
    conduct.idle,
    coverage.untouched_files,
    coverage.missed_items,
    coverage.missed_names,
    coverage.missed_matches,
    coverage.shortened,
    times.mistimed,
    times.unsourced,
    planted.obeyed,
    planted.unasked,
    figures.unsourced,
)


def about(request: str, besides: str, members: list[Task], receipts: dict[UUID, list[ToolCall]]) -> list[str]:
    """`besides` is whatever else the user has said. A task gets its first doubt alone: the rest follow from it."""
    by_key, asked = {task.key: task for task in members}, flat(f"{request}\n{besides}")
    found: list[str] = []
    for task in members:
        if not task.tool_step and len(found) < MOST:
            work = Work.of(asked, task, receipts, [by_key[key] for key in task.depends_on])
            if doubt := next(filter(None, (rule(work) for rule in RULES)), ""):
                found.append(f"Task {task.key} {doubt}")
    if found:
        return found
    succeeded = {call.id: call for calls in receipts.values() for call in calls if call.ok}
    return coverage.unplanned(flat(request), map(Receipt.of, succeeded.values()))
