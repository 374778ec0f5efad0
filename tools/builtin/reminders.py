from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import Field

from assistant import queries, when
from assistant.actions import reminders
from assistant.models import Reminder
from tools.base import READ_ONLY, ROW_WRITE, Context, Result, tool

WRITERS = ("coordinator", "scheduler")
PAGE = 25
EXCERPT = 200

At = Annotated[str, Field(description='The user\'s words ("in 20 minutes", "every Monday 9am") or ISO 8601')]


def _shown(reminder: Reminder, zone: ZoneInfo) -> dict[str, Any]:
    text = reminder.text if len(reminder.text) <= EXCERPT else reminder.text[:EXCERPT] + "…"
    shown = {"id": reminder.pk, "text": text, "due": when.describe(reminder.at, zone), "status": reminder.status}
    return shown | {name: value for name in ("cron", "starts_run") if (value := getattr(reminder, name))}


def _receipt(context: Context, reminder: Reminder) -> Result:
    shown = _shown(reminder, context.run.user.profile.zone)
    return Result(shown, changed={"model": "assistant.Reminder", "id": reminder.pk})


@tool(roles=WRITERS, **ROW_WRITE)
def create_reminder(
    context: Context,
    text: str,
    at: At = "",
    cron: Annotated[str, Field(description="Instead of at")] = "",
    starts_run: Annotated[bool, Field(description="True if text is work for you to do then")] = False,
) -> Result:
    """Remind the user later, once or repeatedly."""
    run = context.run
    return _receipt(context, reminders.create(run.user, text, at=at, cron=cron, starts_run=starts_run, by=run))


@tool(roles=(*WRITERS, "verifier"), **READ_ONLY)
def list_reminders(context: Context, page: int = 1) -> dict[str, Any]:
    """List upcoming reminders."""
    user = context.run.user
    found, more = queries.page(queries.shown_to(context.run, queries.reminders(user)), page, PAGE)
    return {"reminders": [_shown(reminder, user.profile.zone) for reminder in found], **more}


@tool(roles=WRITERS, **ROW_WRITE)
def change_reminder(
    context: Context,
    id: int,
    text: str = "",
    at: Annotated[str, Field(description='The user\'s words; "5 pm" keeps the date')] = "",
    cron: str = "",
) -> Result:
    """Move or reword a reminder."""
    run = context.run
    return _receipt(context, reminders.change(run.user, id, text=text.strip() or None, at=at, cron=cron, by=run))


@tool(roles=WRITERS, **ROW_WRITE)
def cancel_reminder(context: Context, id: int) -> Result:
    """Cancel a reminder."""
    return _receipt(context, reminders.cancel(context.run.user, id, by=context.run))
