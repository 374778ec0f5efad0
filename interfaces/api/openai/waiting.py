"""A run that needs its person. The protocol has no buttons, so the reply says what is needed, and the next decides."""

import re
import unicodedata
from contextlib import suppress

from django.contrib.auth.models import User
from django.db import transaction

from jarvis_project import config
from orchestration.actions import approvals, retellings, runs
from orchestration.actions.retellings import Told
from orchestration.models import Approval, Retelling, Run
from orchestration.rules.errors import Conflict, Refused
from orchestration.rules.states import RunStatus
from orchestration.rules.text import as_text, visible

Kind = Approval.Kind

APPROVE = {"approve", "yes", "批准", "同意"}
DENY = {"deny", "no", "拒绝"}
CONTINUE = {"continue", "继续"}
CANCEL = {"cancel", "取消"}
ASKS: dict[str, tuple[str, str]] = {
    Kind.TOOL: ("Jarvis needs your approval for this call.", "Reply `approve` to run it. Any other reply denies it."),
    Kind.UNKNOWN_OUTCOME: (
        "This call was cut off, and may have taken effect.",
        "Reply `approve` to run it again. Any other reply leaves it.",
    ),
    Kind.QUESTION: ("Jarvis has a question.", "Reply with your answer."),
    Kind.HELP: ("Jarvis needs your help.", "Reply with what it should do."),
}
PAUSED = "This job is paused. Reply `continue` to resume it."
FOOTER = "The job is not done. Reply `cancel` to stop it, or deal with it at {url} and reply `continue`."
_RUN_LINK = re.compile(r"/runs/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}) and reply `continue`\.\Z")


def link(run: Run) -> str:
    settings = config.current()
    return f"{settings.public_url or settings.local_url}/runs/{run.id}"


def pending(run: Run) -> list[Approval]:
    return list(run.approvals.filter(status=Approval.Status.PENDING).select_related("call").order_by("created_at"))


def notice(run: Run, approval: Approval | None) -> str:
    return f"{_asking(approval) if approval else PAUSED}\n\n{FOOTER.format(url=link(run))}"


def _asking(approval: Approval) -> str:
    """A model wrote the reason and the call, so they are fenced: a client must not render any of it out of sight."""
    need, how = ASKS[approval.kind]
    call = "" if _wants_words(approval) else f"{approval.call.tool} {as_text(approval.call.arguments)}"
    shown = visible("\n".join(filter(None, [call, approval.reason])))
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", shown))])
    return f"{need} ({approval.id.hex[:8]})\n\n{fence}\n{shown}\n{fence}\n\n{how}"


def _wants_words(approval: Approval) -> bool:
    return approval.kind in (Kind.QUESTION, Kind.HELP)


@transaction.atomic
def take(user: User, told: Told, *, is_retry: bool) -> Retelling:
    """Find the run that serves a request: one that already does, one that waits for it, or a new one."""
    if not told.message.strip():
        raise Refused("The last message is empty. Say what you want done.")
    return retellings.repeated(user, told, is_retry=is_retry) or _carry_on(user, told) or retellings.start(user, told)


def _carry_on(user: User, told: Told) -> Retelling | None:
    shown = told.exchanges[-1][1] if told.exchanges else ""
    if not (named := _RUN_LINK.search(shown[-200:])) or not (run := user.runs.filter(pk=named[1]).first()):
        return None
    word = unicodedata.normalize("NFKC", told.message).casefold().strip(" \t\r\n.!。`")
    # Only what the person was really shown can be decided, whatever a client puts in the assistant's mouth.
    approval = next((each for each in pending(run) if _squeezed(_asking(each)) in _squeezed(shown)), None)
    if not approval and word not in APPROVE | DENY | CONTINUE | CANCEL:
        return None
    with suppress(Conflict), transaction.atomic():  # it was dealt with elsewhere, and the reply will say how it stands
        if word in CANCEL:
            runs.cancel(run)
        elif word in CONTINUE:
            if run.status == RunStatus.INTERRUPTED:
                runs.resume(run)
        elif approval and _wants_words(approval):
            approvals.decide(approval, user, True, told.message.strip())
        elif approval:
            approvals.decide(approval, user, word in APPROVE, "" if word in APPROVE | DENY else told.message.strip())
    return retellings.note(run, told, after_seq=run.last_seq)


def _squeezed(text: str) -> str:
    return " ".join(text.split())
