"""Stopping a home's registered processes."""

import signal
import time
from collections.abc import Collection
from contextlib import suppress

import psutil

from operations.service.state import SUPERVISOR
from processes import registry

GRACE_SECONDS = 8  # a worker drains for five


def stop(names: Collection[str], grace: float = GRACE_SECONDS) -> None:
    """Ask these processes to end, and kill those that do not."""
    _send(names, signal.SIGTERM, signal.SIGCONT)  # a frozen process hears nothing until it is continued
    if not _gone(names, grace):
        _send(names, signal.SIGKILL)
        _gone(names, grace)


def stop_in_order(names: Collection[str]) -> None:
    stop(set(names) - {"redis"})
    stop(set(names) & {"redis"})


def stop_all_but_supervisor() -> None:
    # Twice, since a draining worker may still start the local model.
    for last in ({SUPERVISOR, "redis"}, {SUPERVISOR}):
        stop_in_order(registry.running().keys() - last)


def stop_everything() -> None:
    stop([SUPERVISOR], grace=3 * GRACE_SECONDS)  # it stops the others first
    stop_all_but_supervisor()  # in case it was dead already


def _send(names: Collection[str], *signals: signal.Signals) -> None:
    for name, process in registry.running().items():
        if name in names:
            with suppress(psutil.NoSuchProcess):
                for each in signals:
                    process.send_signal(each)


def _gone(names: Collection[str], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while (alive := registry.running().keys() & set(names)) and time.monotonic() < deadline:
        time.sleep(0.02)
    return not alive
