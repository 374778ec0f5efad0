"""The one agent loop. Each reply and each result is stored before the next step."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from jarvis_project.secrets import redact
from orchestration import events, queries
from orchestration.actions import calls, failures, messages, steps
from orchestration.actions.change import holding, persist
from orchestration.actions.spending import Spend
from orchestration.models import ToolCall
from orchestration.rules.states import Verification
from orchestration.workspaces.desks import desk_for
from tools import gate
from tools.base import Context
from workers import llm, replies
from workers.claims import Claim

SMALLEST_WINDOW = 1000


def converse(claim: Claim, brief: Callable[[Claim], str], *, must_call: str = "") -> str | None:
    """Work until the agent replies without a call, and return that reply; or None once the task parks or ends.

    `brief` says what the agent is to do, at first and after each rejection. With `must_call`, no reply ends the task.
    """
    task, transcript = claim.task, claim.transcript
    while claim.may_go_on():
        if open_calls := transcript.open_calls():
            run_calls(claim, open_calls)
        elif task.feedback or task.has_mail or not transcript.turns:
            _bring_news(claim, brief)
        elif (answer := transcript.answer()) is not None:
            return answer
        elif reason := transcript.dead_end():
            failures.fail(task, reason)
        else:
            _ask_model(claim, must_call)
    return None


def run_calls(claim: Claim, open_calls: list[ToolCall]) -> None:
    """Run every call that can run, and park if any must wait."""
    for call in open_calls:
        if not call.waits and claim.may_go_on():
            call.task = claim.task
            gate.run(Context(claim.task, call, claim.stop, desk_for(claim.task, call)))
    if claim.task.running and any(call.waits for call in open_calls):
        calls.wait_for(claim.task, [call for call in open_calls if not call.done])


def _bring_news(claim: Claim, brief: Callable[[Claim], str]) -> None:
    task = claim.task
    news = [brief(claim)] if task.feedback or not claim.transcript.turns else []
    with holding(task):
        news += map(messages.letter, messages.collect(task) if task.has_mail else [])
        if news:
            claim.transcript.add(steps.tell(task, "\n\n".join(news)), [])


def _ask_model(claim: Claim, must_call: str) -> None:
    task, prompt = claim.task, claim.prompt
    request, quote = prompt.build(claim.transcript, must_call=bool(must_call))
    if not (allowed := steps.begin(task, quote)):
        return
    queries.release_connection()
    may_answer = task.is_root and task.run.verification_status != Verification.PENDING
    on_text = partial(events.stream_text, task.run_id) if may_answer else None
    try:
        reply = llm.complete(replace(request, max_output_tokens=allowed), stop=claim.stop, on_text=on_text)
    except llm.ModelError as error:
        steps.record_miss(task, Spend(**vars(error.usage)))
        if isinstance(error, llm.RetryLater):
            steps.wait_for_model(task, redact(str(error)), error.seconds)
        elif isinstance(error, llm.ContextOverflow) and min(prompt.window, quote.prompt_tokens) > SMALLEST_WINDOW:
            prompt.window = min(prompt.window, quote.prompt_tokens) // 2
        elif not isinstance(error, llm.Stopped):
            failures.fail(task, redact(str(error)))
        return
    turn, wanted = replies.as_rows(task, reply, must_call)
    persist(lambda: steps.record_reply(task, turn, wanted, Spend(**vars(reply.usage))))
    claim.transcript.add(turn, [call for call, _ in wanted])
