"""A front end's Stop button only closes its stream, so a run whose stream has gone is cancelled."""

import asyncio
import logging
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from interfaces.api.handler import read
from jarvis_project.errors import Conflict
from orchestration.actions import steering
from orchestration.models import Run
from orchestration.store import rows

log = logging.getLogger(__name__)

REJOIN_SECONDS = 3
REASON = "Its client hung up."

# Only the event loop touches these.
_connected: Counter[UUID] = Counter()
_countdowns: dict[UUID, asyncio.Task[None]] = {}


@dataclass(frozen=True)
class RunClient:
    """One request for a run's reply. One that is not streamed may only have timed out, so it stops nothing."""

    run_id: UUID
    is_streaming: bool

    def connect(self) -> None:
        _connected[self.run_id] += 1
        countdown = _countdowns.pop(self.run_id, None)
        if countdown:
            countdown.cancel()

    def disconnect(self, *, hung_up: bool) -> None:
        _connected[self.run_id] -= 1
        if not _connected[self.run_id]:
            del _connected[self.run_id]
            if hung_up and self.is_streaming:
                _countdowns[self.run_id] = asyncio.create_task(_cancel_soon(self.run_id))


async def _cancel_soon(run_id: UUID) -> None:
    await asyncio.sleep(REJOIN_SECONDS)
    try:
        with suppress(Conflict):  # it has ended meanwhile
            await read(lambda: steering.cancel(rows.get(Run, run_id), REASON))
    except Exception:
        log.exception("Run %s could not be cancelled after its client hung up", run_id)
    del _countdowns[run_id]
