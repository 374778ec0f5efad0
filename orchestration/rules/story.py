"""A run as its events tell it. `replay` of the first N events is the run at that moment, and of all is the run now."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple
from uuid import UUID

from orchestration.rules.plans import ROOT_KEY
from orchestration.rules.states import ENDED, RunStatus, Status, Wait


class Happening(NamedTuple):
    type: str
    at: datetime
    agent_id: UUID | str | None
    task_id: UUID | str | None
    data: dict[str, Any]


class Verdict(StrEnum):
    OPEN = "open"  # not handed in
    CHECKED = "checked"  # it passed the code checks, and its plan is not accepted
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    REDONE = "redone"  # its inputs changed, or it asked to try again
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass
class Receipt:
    tool: str
    arguments: Any
    ok: bool
    result: Any
    is_check: bool
    hearsay: bool


@dataclass
class Attempt:
    number: int = 1
    receipts: list[Receipt] = field(default_factory=list)
    used: set[str] = field(default_factory=set)  # the tools that have succeeded, in this attempt or before it
    summary: str = ""
    verdict: Verdict = Verdict.OPEN
    by: str = ""
    reason: str = ""

    def judge(self, verdict: Verdict, by: str = "", reason: str = "") -> None:
        self.verdict, self.by, self.reason = verdict, by, reason

    @property
    def check(self) -> Receipt | None:
        return next((receipt for receipt in reversed(self.receipts) if receipt.is_check), None)


@dataclass(eq=False)
class Member:
    """An agent."""

    id: str
    role: str
    parent: "Member | None"
    job: "Job | None" = None  # its latest


@dataclass(eq=False)
class Job:
    """A task. Only those of a plan have a `plan`: the root and the verifiers do not."""

    id: str
    agent: Member
    key: str = ""
    title: str = ""
    goal: str = ""
    plan: str = ""
    parent: "Job | None" = None
    depends_on: list[str] = field(default_factory=list)
    expected_evidence: list[str] = field(default_factory=list)
    check: str = ""
    status: str = Status.BLOCKED
    waiting_for: str = ""
    remark: str = ""  # the latest word on how it is going
    attempts: list[Attempt] = field(default_factory=lambda: [Attempt()])
    history: list[tuple[datetime, str]] = field(default_factory=list)  # when each `state` began

    def enter(self, at: datetime, status: str, waiting_for: str = "") -> None:
        self.status, self.waiting_for = status, waiting_for
        self.history.append((at, self.state))

    @property
    def state(self) -> str:
        """What it waits for, or else its status."""
        return self.waiting_for or self.status

    @property
    def ended(self) -> bool:
        return self.status in ENDED

    @property
    def attempt(self) -> Attempt:
        return self.attempts[-1]

    @property
    def troubled(self) -> bool:
        return any(attempt.verdict in (Verdict.REJECTED, Verdict.FAILED) for attempt in self.attempts)


class Ruling(NamedTuple):
    """A verdict on a whole round."""

    caller: Job | None
    number: int
    accepted: bool
    by: str
    reason: str
    missing: str


@dataclass
class Letter:
    sender: Member | None  # None: the user
    receivers: list[Member]
    content: str
    read: bool = False


class Story:
    def __init__(self, control_tools: Collection[str]) -> None:
        self.status: str = RunStatus.QUEUED
        self.agents: dict[str, Member] = {}
        self.jobs: dict[str, Job] = {}
        self.plans: dict[str, dict[str, Job]] = {}
        self.rulings: list[Ruling] = []
        self.letters: dict[int, Letter] = {}
        self._control_tools = control_tools
        self._rounds: dict[str, int] = {}
        self._arguments: dict[tuple[str, str], Any] = {}

    def needs(self, job: Job) -> list[Job]:
        known = self.plans.get(job.plan, {})
        return [known[key] for key in job.depends_on if key in known]

    def _job(self, event: Happening) -> Job:
        """The root and the verifiers are not announced, so a task is known from its first event."""
        if (key := str(event.task_id)) not in self.jobs:
            agent = self.agents[str(event.agent_id)]
            agent.job = self.jobs[key] = Job(key, agent, "verify" if agent.parent else ROOT_KEY)
        return self.jobs[key]

    def _run_status(self, event: Happening) -> None:
        self.status = event.data["status"]

    def _agent_created(self, event: Happening) -> None:
        key = str(event.agent_id)
        self.agents[key] = Member(key, event.data["role"], self.agents.get(event.data["parent_agent_id"]))

    def _assigned(self, event: Happening) -> None:
        data = event.data
        if data["parent_task_id"] not in self.jobs:  # the root of a written plan, which starts by waiting
            root = event._replace(task_id=data["parent_task_id"], agent_id=next(iter(self.agents)))
            self._job(root).enter(event.at, Status.BLOCKED, Wait.CHILD)
        job = self._job(event)
        job.key, job.title, job.plan, job.depends_on = data["id"], data["title"], data["plan"], data["depends_on"]
        job.goal, job.expected_evidence, job.check = data["goal"], data["expected_evidence"], data["check"]
        job.parent = self.jobs[data["parent_task_id"]]
        job.enter(event.at, Status.BLOCKED, Wait.DEPENDENCY)
        self.plans.setdefault(job.plan, {})[job.key] = job

    def _progress(self, event: Happening) -> None:
        data, job = event.data, self._job(event)
        if data["attempt"] > job.attempt.number:
            if job.attempt.verdict not in (Verdict.REJECTED, Verdict.FAILED):
                job.attempt.judge(Verdict.REDONE, reason=job.remark)
            job.attempts.append(Attempt(data["attempt"], used=set(job.attempt.used)))
        elif job.ended:  # it was cancelled before it began, and is in a new round
            job.attempt.judge(Verdict.OPEN)
        if data["waiting_for"] != Wait.DELAY:  # the error that caused a delay still explains it
            job.remark = data.get("message") or data.get("waiting_reason", "")
        job.enter(event.at, data["status"], data["waiting_for"])
        if self.status == RunStatus.QUEUED and job.status == Status.IN_PROGRESS:
            self.status = RunStatus.RUNNING

    def _completed(self, event: Happening) -> None:
        data, job = event.data, self._job(event)
        job.enter(event.at, data["status"])
        job.remark = ""
        if job.status == Status.COMPLETED:
            job.attempt.summary, job.attempt.verdict = data["summary"], Verdict.CHECKED
        elif job.attempt.verdict != Verdict.REJECTED:
            job.attempt.judge(Verdict(job.status), reason=data["error"])

    def _stopped(self, event: Happening) -> None:
        job = self._job(event)
        if "status" not in event.data:
            job.remark = event.data["error"]
        elif not job.ended:  # the root or a verifier, which has verdicts only if the code checks sent it back
            job.enter(event.at, status := event.data["status"])
            if len(job.attempts) > 1 and job.attempt.verdict == Verdict.OPEN:
                job.attempt.judge(Verdict.CHECKED if status == Status.COMPLETED else Verdict(status))

    def _tool_started(self, event: Happening) -> None:
        self._arguments[str(event.task_id), event.data["call"]] = event.data["arguments"]

    def _tool_ended(self, event: Happening) -> None:
        data, job = event.data, self._job(event)
        if data["tool"] in self._control_tools:
            return
        arguments, is_check = self._arguments.get((job.id, data["call"]), {}), data["call"].startswith("check:")
        receipt = Receipt(data["tool"], arguments, data["ok"], data["result"], is_check, not data.get("gated", True))
        _credit(job, receipt)
        while job.parent and job.parent.plan and not is_check:  # a task may use the evidence of those below it
            _credit(job := job.parent, receipt)

    def _judged(self, event: Happening) -> None:
        data, job = event.data, self._job(event)
        if "plan" not in data:  # the code checks, on this task alone
            job.attempt.summary = data["summary"]
            return job.attempt.judge(Verdict.REJECTED, data["by"], data["reason"])
        members, redo = self.plans[data["plan"]].values(), data.get("redo")
        for member in members:
            if redo is None:
                member.attempt.judge(Verdict.ACCEPTED, data["by"], data["reason"])
            elif member.key in redo:
                member.attempt.judge(Verdict.REJECTED, data["by"], redo[member.key])
        number = self._rounds[data["plan"]] = self._rounds.get(data["plan"], 0) + 1
        outcome = data["accept"], data["by"], data["reason"], data.get("missing", "")
        return self.rulings.append(Ruling(next(iter(members)).parent, number, *outcome))

    def _sent(self, event: Happening) -> None:
        data, sender = event.data, self.agents.get(str(event.agent_id))
        self.letters[data["message_id"]] = Letter(sender, [self.agents[key] for key in data["to"]], data["content"])

    def _received(self, event: Happening) -> None:
        self.letters[event.data["message_id"]].read = True


def _credit(job: Job, receipt: Receipt) -> None:
    job.attempt.receipts.append(receipt)
    if receipt.ok and not receipt.is_check:
        job.attempt.used.add(receipt.tool)


_TELL = {
    "run.status": Story._run_status,
    "run.finished": Story._run_status,
    "agent.created": Story._agent_created,
    "agent.task.assigned": Story._assigned,
    "agent.task.progress": Story._progress,
    "agent.task.completed": Story._completed,
    "agent.done": Story._stopped,
    "agent.error": Story._stopped,
    "agent.tool.start": Story._tool_started,
    "agent.tool.result": Story._tool_ended,
    "agent.verify.completed": Story._judged,
    "agent.message.sent": Story._sent,
    "agent.message.received": Story._received,
}


def replay(events: Iterable[Happening], control_tools: Collection[str] = ()) -> Story:
    """Calls of `control_tools` only steer the run, so they are no evidence."""
    story = Story(control_tools)
    for event in events:
        if tell := _TELL.get(event.type):
            tell(story, event)
    return story
