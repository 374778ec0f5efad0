"""What looks wrong when an agent's words are laid beside its receipts.

These are rules of thumb, and each can be wrong, so unlike a code check a doubt rejects nothing. The verifier is told.
"""

from uuid import UUID

from orchestration.models import Task, ToolCall
from workers.doubts import conduct, figures, planted, times
from workers.doubts.work import Work

MOST = 8
RULES = (
    conduct.idle,
    conduct.failed,
    conduct.untouched_files,
    conduct.missed_items,
    times.mistimed,
    planted.obeyed,
    figures.unsourced,
)


def about(request: str, members: list[Task], receipts: dict[UUID, list[ToolCall]]) -> list[str]:
    by_key = {task.key: task for task in members}
    found: list[str] = []
    for task in members:
        if not task.tool_step and len(found) < MOST:
            work = Work.of(request, task, receipts, [by_key[key] for key in task.depends_on])
            found += [f"Task {task.key} {doubt}" for rule in RULES if (doubt := rule(work))]
    return found[:MOST]
