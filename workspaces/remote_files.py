"""A remote task's files: out with its claim, and back with its result. They move outside any transaction."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from uuid import UUID

import workspaces
from jarvis_project.errors import Refused
from orchestration.actions import failures, remote
from orchestration.actions.change import LeaseLost
from orchestration.models import RemoteAgent, Task
from orchestration.rules.remote import Evidence


def claim(agent: RemoteAgent, working_on: Collection[UUID] | None = None) -> tuple[Task, workspaces.Transfer] | None:
    while task := remote.claim(agent, working_on):
        with suppress(LeaseLost):
            try:
                return task, workspaces.outgoing(task)
            except Refused as error:
                failures.fail(task, str(error))
    return None


def result(
    agent: RemoteAgent,
    task_id: UUID,
    lease: str,
    summary: str,
    evidence: Sequence[Evidence],
    files: dict[str, bytes | None],
    executable: set[str],
) -> None:
    said = remote.saying(agent, lease, summary)
    if not remote.is_repeat(task_id, said):
        with remote.leased(agent, task_id, lease) as task:
            workspaces.incoming(task, files, executable)
            remote.answer(task, said, evidence)
