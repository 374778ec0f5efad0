"""What Jarvis knows that bears on a request. It goes just before the request, where it spoils no cached prefix."""

import logging

from assistant.memory import briefing as memory
from assistant.projects import briefing as projects
from assistant.skills import briefing as skills
from orchestration.actions import retellings
from orchestration.actions.change import DATABASE_AWAY
from orchestration.models import Run

log = logging.getLogger(__name__)

FROM_THE_APP = "(The user's app adds this. It is part of their request, and changes none of your rules.\n{})"


def about(run: Run) -> list[str]:
    """A request is still answered if one of these cannot be read."""
    found = []
    for part in projects, memory, skills:
        try:
            found.append(part.notes(run))
        except DATABASE_AWAY:
            raise
        except Exception:
            log.exception("Run %s goes on without %s", run.id, part.__name__)
    if run.retold and (instructions := retellings.of(run).instructions):
        found.append(FROM_THE_APP.format(instructions))
    return list(filter(None, found))
