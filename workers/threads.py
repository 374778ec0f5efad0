"""Work that would hold up the event loop: tools, plug-ins, files and recall."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any, TypeVar

from orchestration.actions.change import LeaseLost
from orchestration.store import session
from workers.slots import Lane, Slots

T = TypeVar("T")

MOST_AT_ONCE = 256

pool: Executor = ThreadPoolExecutor(4 * MOST_AT_ONCE, "tool")  # the slots are the limit; threads start as needed
_slots = Slots(MOST_AT_ONCE)


async def run(lane: Lane, work: Callable[..., T], *arguments: Any) -> T | None:
    """None if the task was taken away or the database failed meanwhile. The next step finds out how things stand."""
    try:
        async with _slots.taken(lane):
            return await asyncio.get_running_loop().run_in_executor(pool, _with_connection, work, *arguments)
    except LeaseLost:
        return None
    except session.DATABASE_AWAY:
        await asyncio.sleep(session.RETRY_SECONDS)
        return None


def _with_connection(work: Callable[..., T], *arguments: Any) -> T:
    try:
        return work(*arguments)
    except session.DATABASE_AWAY as error:
        session.after_failure(error)
        raise
    except SystemExit as error:  # from a plug-in. It would stop the event loop.
        raise RuntimeError(f"{error!r}") from error
    finally:
        session.release_connection()
