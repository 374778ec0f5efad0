"""Whose words a memory is made of. Text from a page or a file must never become a standing instruction by itself."""

import re

from assistant.memory import queries, words
from assistant.models.heartbeat import Discovery
from assistant.models.memory import Memory
from orchestration.models import Run, ToolCall

# These give back nothing but what the model sent them, or the user's own answer.
BRING_NOTHING_IN = ("remember", "ask_user", "add_todo", "create_reminder", "write_file")
GROUNDED = 0.6
LONGEST_SAID = 600
_PASTED = re.compile(r"```.*?(?:```|\Z)|^\s*>[^\n]*|<(\w+)[^>]*>.*?</\1>|[\"“「][^\"”」]{60,}[\"”」]", re.S | re.M)


def own_words(run: Run) -> str:
    """The request without what looks pasted into it, or "" if a model may have written it."""
    if run.scheduled or run.chore or Discovery.objects.filter(action_run=run).exists():
        return ""
    said = _PASTED.sub(" ", run.goal).strip()
    return said if len(said) <= LONGEST_SAID else said.partition("\n")[0][:LONGEST_SAID]


def may_be_planted(run: Run, text: str) -> bool:
    """Could someone other than the user have put this text in the model's mouth?"""
    if not (said := own_words(run)):
        return True
    if Run.objects.filter(conversation=run.conversation_id, relayed=True).exists():
        return True
    calls = ToolCall.objects.filter(run__conversation=run.conversation_id, status=ToolCall.Status.DONE)
    if calls.exclude(tool__in=BRING_NOTHING_IN).exists():
        return True
    if words.share(text, said) >= GROUNDED:
        return False
    # Notes before a request quote such memories, and a project's README.
    return said != run.goal.strip() or queries.memories(run.user).filter(source__in=Memory.OUTSIDE).exists()
