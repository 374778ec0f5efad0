"""The limit on wrong passwords. It is kept in memory: there is one web process, and no visitor can restart it."""

import threading
import time
from typing import NamedTuple

MINUTES = 15
FOR_A_NAME, FOR_AN_ADDRESS = 5, 20


class Attempt(NamedTuple):
    name: str
    address: str
    at: float


_recent: list[Attempt] = []
_lock = threading.Lock()


def admit(name: str, address: str) -> bool:
    """Count an attempt before its password is checked, so that many at once cannot slip through."""
    with _lock:
        now = time.monotonic()
        _recent[:] = [attempt for attempt in _recent if now - attempt.at < MINUTES * 60]
        by_name = sum(attempt.name == name for attempt in _recent)
        if by_name >= FOR_A_NAME or sum(attempt.address == address for attempt in _recent) >= FOR_AN_ADDRESS:
            return False
        _recent.append(Attempt(name, address, now))
        return True


def forgive(name: str, address: str) -> None:
    with _lock:
        _recent[:] = [attempt for attempt in _recent if (attempt.name, attempt.address) != (name, address)]
