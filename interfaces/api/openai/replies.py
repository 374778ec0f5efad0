"""A run as a chat completion, whole or streamed."""

import json
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.http import JsonResponse
from rest_framework.utils.encoders import JSONEncoder

from interfaces.api import errors, live
from interfaces.api.live import Json
from interfaces.api.openai import waiting
from interfaces.api.openai.asking import Asked
from interfaces.api.shapes import ApprovalSerializer, run_json
from orchestration import rows
from orchestration.models import Run
from orchestration.rules.states import GOING, RunStatus

NOT_DONE = 422  # clients repeat a 5xx by themselves, and would do again whatever part of the job was done
SHOWN = ("conversation_id", "status", "execution_mode", "actions", "verification_status", "verification_summary")
MAY_SETTLE = {"run.finished", "run.status", "approval.requested", "approval.decided"}
WITHDRAWN = "\n\n---\n\n"


@dataclass(frozen=True)
class Outcome:
    """How a run stands once it has ended or needs a person."""

    text: str
    finish_reason: str
    usage: Json
    about: Json
    error: Json | None


@dataclass(frozen=True)
class Completion:
    asked: Asked
    run_id: UUID
    after_seq: int
    created: int

    async def whole(self) -> JsonResponse:
        outcome = await live.once_settled(self.run_id, self._outcome)
        if outcome.error:
            return JsonResponse(outcome.error, JSONEncoder, status=NOT_DONE)
        message = {"role": "assistant", "content": outcome.text, "refusal": None}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": outcome.finish_reason}
        body = self._body("chat.completion", choices=[choice], usage=outcome.usage, jarvis=outcome.about)
        return JsonResponse(body, JSONEncoder)

    async def streamed(self) -> AsyncIterator[str]:
        """Content cannot be taken back, so a draft goes out as reasoning until it is known to be the answer."""
        yield self._chunk({"role": "assistant", "content": ""})
        draft, is_unsure = "", self.after_seq > 0  # a run that is carried on may still wait, with no event to say so
        async with aclosing(live.news(self.run_id, self.after_seq)) as batches:
            async for batch in batches:
                types, frames = {event["type"] for event in batch}, ""
                for event in batch:
                    if event["type"] != "agent.stream":
                        frames += self._progress(event)
                    elif "run.finished" not in types:
                        text, anew = event["data"]["delta"], "reset" in event["data"]
                        frames += self._drafted(WITHDRAWN + text if anew and draft else text)
                        draft = text if anew else draft + text
                yield frames or live.KEEP_ALIVE
                may_be_settled, is_unsure = is_unsure or bool(types & MAY_SETTLE), False
                if may_be_settled and (outcome := await live.read(lambda: self._outcome(rows.get(Run, self.run_id)))):
                    yield self._ending(outcome, draft if self.asked.is_live else "")
                    return

    def _drafted(self, text: str) -> str:
        return self._chunk({"content" if self.asked.is_live else "reasoning_content": text})

    def _progress(self, event: Json) -> str:
        match event["type"], event["data"]:
            case "agent.tool.result", {"tool": tool, "ok": ok}:
                line = f"{tool}: {'ok' if ok else 'failed'}"
            case "agent.verify.completed", {"accept": accepted}:
                line = f"verification: {'passed' if accepted else 'rejected'}"
            case "run.stalled", {"waiting_reason": str(line)} if line:
                pass
            case _:
                return ""
        return self._chunk({"reasoning_content": f"\n[{line}]\n"})

    def _ending(self, outcome: Outcome, sent: str) -> str:
        if outcome.error:
            return _frame(outcome.error)
        rest = outcome.text.removeprefix(sent) if outcome.text.startswith(sent) else WITHDRAWN + outcome.text
        frames = self._chunk({"content": rest}) if rest else ""
        frames += self._chunk({}, outcome.finish_reason, jarvis=outcome.about)
        if self.asked.stream_options.include_usage:
            frames += _frame(self._body("chat.completion.chunk", choices=[], usage=outcome.usage))
        return frames + "data: [DONE]\n\n"

    def _chunk(self, delta: Json, finish_reason: str | None = None, **more: Any) -> str:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}
        usage = {"usage": None} if self.asked.stream_options.include_usage else {}
        return _frame(self._body("chat.completion.chunk", choices=[choice], **usage, **more))

    def _body(self, kind: str, **fields: Any) -> Json:
        head = {"id": f"chatcmpl-{self.run_id}", "object": kind, "created": self.created, "model": self.asked.model}
        return head | fields

    def _outcome(self, run: Run) -> Outcome | None:
        approval = next(iter(waiting.pending(run)), None) if run.status == RunStatus.WAITING else None
        if run.status in GOING or (run.status == RunStatus.WAITING and not approval):
            return None
        report = run_json(run)
        about = {"run_id": run.id, "url": waiting.link(run)} | {name: report[name] for name in SHOWN}
        about["approval"] = approval and ApprovalSerializer(approval).data
        usage = {"prompt_tokens": run.input_tokens, "completion_tokens": run.output_tokens, "total_tokens": run.tokens}
        if run.status == RunStatus.COMPLETED:
            return Outcome(*self.asked.cut(run.answer), usage, about, None)
        if not run.ended:
            return Outcome(waiting.notice(run, approval), "stop", usage, about, None)
        error = errors.for_openai(NOT_DONE, f"run_{run.status}", f"The job was not done. {run.error}")["error"]
        return Outcome("", "", usage, about, {"error": error | {"type": "run_error", "jarvis": about}})


def _frame(body: Json) -> str:
    return f"data: {json.dumps(body, cls=JSONEncoder)}\n\n"
