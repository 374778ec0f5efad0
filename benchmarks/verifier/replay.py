"""One case through the real planner, gate, checks and verifier, as far as the first decision on its work.

It all happens in a transaction that is rolled back. So nothing is sent to Redis, and every case finds the same rows.
"""

import asyncio
import json
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from random import Random
from typing import Any
from unittest.mock import patch

from django.contrib.auth.models import User
from django.db import transaction

import gateway
from benchmarks.verifier.cache import CachedModel
from benchmarks.verifier.cases import Case
from orchestration.actions import approvals, runs
from orchestration.models import Approval, Run
from orchestration.rules.plans import ROOT_KEY
from orchestration.rules.states import Status
from tests.support.worker import carry_out
from workers import threads
from workers.verification import checks, doubts, verifier_prompt

NOW = datetime(2026, 3, 9, 9, tzinfo=UTC)  # a Monday
FOLDER = "/home/user/documents"  # stands for the temporary one, which some errors name


@dataclass(frozen=True)
class Outcome:
    rejected: bool
    by: str  # code, doubts, model, or nobody
    reason: str
    doubts: list[str]
    brief: list[gateway.Message]  # the verifier's first request, if it came to that


class Unmeasured(BaseException):
    """The case went otherwise than it is written, or the model is away. A worker would contain an `Exception`."""


class _Over(BaseException):
    """The outcome is known."""


def replay(case: Case, owner: User, model: CachedModel | None, *, with_code: bool = True) -> Outcome:
    """With no model, the work is judged by the code checks and the doubts alone."""
    with tempfile.TemporaryDirectory() as folder, _steady(case.id), transaction.atomic():
        for name, content in case.files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(content, encoding="utf-8")
        outcome = _Stage(case, runs.submit(owner, case.request, folder=folder), model).play(with_code)
        transaction.set_rollback(True)
    return outcome


@contextmanager
def _steady(seed: str) -> Iterator[None]:
    """The same times and ids at each replay. Models' defaults hold `now` and `uuid4`, so their sources are replaced."""
    moments = (NOW + timedelta(microseconds=tick) for tick in count())
    with patch("django.utils.timezone.datetime") as clock, patch("uuid.os", urandom=Random(seed).randbytes):
        clock.now = lambda tz: next(moments)
        yield


class _Stage:
    def __init__(self, case: Case, run: Run, model: CachedModel | None) -> None:
        self.case, self.run, self.model = case, run, model
        self.doubts: list[str] = []
        self.brief: list[gateway.Message] = []
        self.lines = {ROOT_KEY: [_call("collaborate", {"tasks": [work.as_planned() for work in case.tasks]})]}
        for work in case.tasks:
            self.lines[work.id] = [*(_call(call.tool, call.arguments) for call in work.calls), _say(work.summary)]

    def play(self, with_code: bool) -> Outcome:
        about = doubts.about

        def observed(*arguments: Any, **named: Any) -> list[str]:
            self.doubts = about(*arguments, **named)
            return self.doubts

        with ExitStack() as patches, suppress(_Over):
            patches.enter_context(patch.object(gateway, "complete", self._answer))
            patches.enter_context(patch.object(doubts, "about", observed))
            if not with_code:
                patches.enter_context(patch.object(verifier_prompt, "NO_DOUBTS", ""))
                for module, name in (checks, "findings"), (checks, "vanished"), (doubts, "about"):
                    patches.enter_context(patch.object(module, name, lambda *_, **__: []))
            while not self._decision() and self._step():
                pass
        self._confirm_calls()
        return self._outcome()

    def _step(self) -> bool:
        """Do what a person or a queue would do next."""
        approval = self.run.approvals.filter(status=Approval.Status.PENDING, kind=Approval.Kind.TOOL).first()
        if approval:
            approvals.decide(approval, self.run.user, True)
        elif not (task := self.run.tasks.filter(status=Status.PENDING).order_by("position").first()):
            return False
        else:
            carry_out(task)
        return True

    async def _answer(self, request: gateway.Request, **_: Any) -> gateway.Reply:
        if await asyncio.wrap_future(threads.pool.submit(self._decision)):
            raise _Over
        key = request.headers.get("X-Jarvis-Task", "")
        if key in self.lines:
            if not self.lines[key]:
                raise Unmeasured(f"{self.case.id}: task {key} has no more to say after {request.messages[-1]}")
            return self.lines[key].pop(0)
        request = replace(request, messages=json.loads(json.dumps(request.messages).replace(self.run.folder, FOLDER)))
        self.brief = self.brief or request.messages
        if not self.model:
            raise _Over
        try:
            return await self.model.ask(request)
        except gateway.ContextOverflow:
            raise
        except gateway.ModelError as error:
            raise Unmeasured(f"{self.case.id}: {error}") from None

    def _decision(self) -> dict[str, Any] | None:
        verdicts = self.run.events.filter(type="agent.verify.completed")
        return verdicts.order_by("seq").values_list("data", flat=True).first()

    def _confirm_calls(self) -> None:
        for work in self.case.tasks:
            made = self.run.calls.filter(task__key=work.id).order_by("turn")
            for meant, call in zip(work.calls, made, strict=False):  # a rejection leaves later tasks undone
                if call.ok == meant.fails or not call.started_at:
                    raise Unmeasured(f"{self.case.id}: {call.tool} did not go as the case says: {call.result}")

    def _outcome(self) -> Outcome:
        self.run.refresh_from_db()
        failed = self.run.tasks.filter(error__contains="internal error").first()
        if failed:
            raise Unmeasured(f"{self.case.id}: {failed.error}")
        decision = self._decision()
        if decision:
            return Outcome(not decision["accept"], decision["by"], decision["reason"], self.doubts, self.brief)
        if not self.brief:
            raise Unmeasured(f"{self.case.id}: the work never reached the verifier. {self.run.error}")
        if self.model:
            return Outcome(True, "nobody", self.run.error or "No verdict.", self.doubts, self.brief)
        by = "doubts" if self.doubts else "code"
        return Outcome(bool(self.doubts), by, " ".join(self.doubts), self.doubts, self.brief)


def _say(text: str) -> gateway.Reply:
    return gateway.Reply({"role": "assistant", "content": text}, text, [], gateway.Usage(), "scripted")


def _call(tool: str, arguments: dict[str, Any]) -> gateway.Reply:
    entry = {"id": "call", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    message = {"role": "assistant", "content": None, "tool_calls": [entry]}
    return gateway.Reply(message, "", [gateway.Call("call", tool, arguments)], gateway.Usage(), "scripted")
