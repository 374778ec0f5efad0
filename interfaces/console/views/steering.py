"""A person's ways of stepping in on a run, and of taking things from it."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import BinaryIO

from django import forms
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from interfaces.api.serializers import event_json
from interfaces.console import reads
from interfaces.console.pages import command, notice, page, read, user_of
from orchestration import queries
from orchestration.actions import approvals, messages, steering
from orchestration.models import Agent, Approval
from workspaces import undo, user_transfer

PIECE = 2**18
STEER: dict[str, Callable[..., None]] = {
    "cancel": steering.cancel,
    "interrupt": steering.interrupt,
    "resume": steering.resume,
}


class Decision(forms.Form):
    decision = forms.ChoiceField(choices=[("approve", "approve"), ("deny", "deny")])
    answer = forms.CharField(label=gettext_lazy("Your answer"), required=False, max_length=messages.MAX_LENGTH)


class MessageView(forms.Form):
    content = forms.CharField(label=gettext_lazy("Message"))


@command
def steer_run(request: HttpRequest, id: str, verb: str) -> None:
    STEER[verb](reads.run(user_of(request), id))


@command
def steer_agent(request: HttpRequest, id: str, verb: str) -> None:
    agent = queries.by_id(Agent.objects.filter(run__user=user_of(request)), id)
    if verb == "messages":
        messages.send_as_person(agent, **read(MessageView, request.POST))
    else:
        (steering.interrupt if verb == "interrupt" else steering.resume)(agent.run, agent)


@command
def decide(request: HttpRequest, id: str) -> None:
    user, asked = user_of(request), read(Decision, request.POST)
    approval = queries.by_id(Approval.objects.filter(user=user), id)
    approvals.decide(approval, user, asked["decision"] == "approve", asked["answer"])


@command
def undo_run(request: HttpRequest, id: str) -> HttpResponse:
    undone = undo.undo(reads.run(user_of(request), id))
    lines = [_("Put back: %(path)s") % {"path": path} for path in undone.restored]
    lines += [_("Kept: %(path)s (%(reason)s)") % kept for kept in undone.kept]
    return notice("\n".join(lines) or _("There is nothing to undo."))


@page
def export(request: HttpRequest, id: str) -> HttpResponse:
    run = reads.run(user_of(request), id)
    lines = (json.dumps(event_json(event), ensure_ascii=False) + "\n" for event in run.events.order_by("seq"))
    return HttpResponse(lines, headers=_attachment(f"run-{run.id.hex[:8]}.jsonl"))


@page
def download(request: HttpRequest, id: str) -> StreamingHttpResponse:
    name = request.GET.get("name", "")
    file = user_transfer.opened(reads.run(user_of(request), id), name)
    return StreamingHttpResponse(_pieces(file), headers=_attachment(Path(name).name))


async def _pieces(file: BinaryIO) -> AsyncIterator[bytes]:
    with file:
        while piece := await asyncio.to_thread(file.read, PIECE):
            yield piece


def _attachment(name: str) -> dict[str, str]:
    """No browser may show it as a page of ours, since an agent wrote it."""
    disposition = content_disposition_header(True, " ".join(name.split())) or "attachment"
    return {"Content-Type": "application/octet-stream", "Content-Disposition": disposition}
