"""The one agent loop. It does all that needs only the database in one transaction, then one slow thing, and so on.

So each reply and each result is stored before the next model call, and before any effect outside the database.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from jarvis_project.secrets import redact
from orchestration import events, queries
from orchestration.actions import calls, failures, messages, steps, verdicts
from orchestration.actions.change import LeaseLost, holding, persist
from orchestration.actions.spending import Spend
from orchestration.models import Task, ToolCall
from orchestration.rules.states import Verification
from orchestration.workspaces.desks import desk_for
from tools import gate
from tools.base import Context
from workers import checks, llm, replies
from workers.claims import Claim

Brief = Callable[[Claim], str]


def converse(claim: Claim, brief: Brief, *, must_call: str = "") -> str | None:
    """Work until the task parks or ends, or until the agent gives an answer that is slow to check, and return that.

    `brief` says what the agent is to do, at first and after each rejection. With `must_call`, no plain reply will do.
    """
    claim.prepare()
    reply = None
    while True:
        with _counting(claim.task, reply.spend if reply else None):
            step = persist(partial(_advance, claim, reply, brief, must_call), before_retry=claim.forget)
        match step:
            case llm.Request() as request:
                reply = _ask_model(claim, request, must_call)
            case list() as slow_calls:
                run_calls(claim, slow_calls)
                reply = None
            case answer:
                return answer
        if not claim.task.running:
            return None


def _advance(
    claim: Claim, reply: steps.Reply | None, brief: Brief, must_call: str
) -> llm.Request | list[ToolCall] | str | None:
    """Store the reply, and go on until something slow is next: a model call, other calls, or checking the answer."""
    with holding(task := claim.task):
        transcript = claim.transcript  # read under the lock, or a slow commit could land in between
        if reply and (stored := steps.record_reply(task, reply)) is not None:
            transcript.add(reply.turn, stored)
        while claim.may_go_on():
            if open_calls := transcript.open_calls():
                if not all(call.waits or gate.is_instant(call) for call in open_calls):
                    return open_calls
                run_calls(claim, open_calls)
            elif task.feedback or task.has_mail or not transcript.turns:
                _bring_news(claim, brief)
            elif (answer := transcript.answer()) is not None:
                if not checks.are_instant(task, transcript):
                    return answer
                verdicts.hand_in(task, answer, checks.findings(task, transcript, answer))
            elif reason := transcript.dead_end():
                failures.fail(task, reason)
            else:
                request, quote = claim.prompt.build(transcript, must_call=bool(must_call))
                if allowed := steps.begin(task, quote):
                    return replace(request, max_output_tokens=min(allowed, quote.output_tokens), allowance=allowed)
    return None


def run_calls(claim: Claim, open_calls: list[ToolCall]) -> None:
    """Run every call that can run, and park if any must wait."""
    for call in open_calls:
        if not call.waits and claim.may_go_on():
            call.task = claim.task
            gate.run(Context(claim.task, call, claim.stop, desk_for(claim.task, call)))
    if claim.task.running and any(call.waits for call in open_calls):
        calls.wait_for(claim.task, [call for call in open_calls if not call.done])


def _bring_news(claim: Claim, brief: Brief) -> None:
    task = claim.task
    news = [brief(claim)] if task.feedback or not claim.transcript.turns else []
    news += map(messages.letter, messages.collect(task) if task.has_mail else [])
    if news:
        claim.transcript.add(steps.tell(task, "\n\n".join(news)), [])


@contextmanager
def _counting(task: Task, spend: Spend | None) -> Iterator[None]:
    """Count what a model call used even if the task was taken away while it ran."""
    try:
        yield
    except LeaseLost:
        if spend:
            steps.record_late(task, spend)
        raise


def _ask_model(claim: Claim, request: llm.Request, must_call: str) -> steps.Reply | None:
    task = claim.task
    queries.release_connection()
    may_answer = task.is_root and not must_call and task.run.verification_status != Verification.PENDING
    on_text = partial(events.stream_text, task.run_id) if may_answer else None
    request, claim.tried = replace(request, tried=claim.tried), {}
    try:
        return replies.as_rows(task, llm.complete(request, stop=claim.stop, on_text=on_text), must_call)
    except llm.ModelError as error:
        spend = Spend(**vars(error.usage))
        with _counting(task, spend):
            persist(partial(steps.record_miss, task, spend))
        if isinstance(error, llm.TryAgain):
            claim.tried = error.tried
        elif isinstance(error, llm.RetryLater):
            steps.wait_for_model(task, redact(str(error)), error.seconds)
        elif not (isinstance(error, llm.Stopped) or (isinstance(error, llm.ContextOverflow) and claim.prompt.shrink())):
            failures.fail(task, redact(str(error)))
    return None
