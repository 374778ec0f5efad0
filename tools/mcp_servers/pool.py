"""This worker's open connections. Servers keep state and are slow to start, so one lasts until it is idle or fails."""

import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tools.mcp_client import Connection, ServerFailed, Stopped
from tools.mcp_transport import Server

IDLE_SECONDS = 900.0


@dataclass
class Held:
    connection: Connection
    callers: int = 0
    idle: threading.Timer | None = None  # set once a call has ended


_held: dict[Hashable, Held] = {}
_lock = threading.RLock()


@contextmanager
def borrowed(key: Hashable, server: Server) -> Iterator[Held]:
    """A server that fails or is stopped gets no new calls, and is closed once those in hand have ended."""
    with _lock:
        if key in _held and _held[key].connection.server != server:
            _retire(key, _held[key])
        held = _held[key] = _held.get(key) or Held(Connection(server))
        held.callers += 1
        if held.idle:
            held.idle.cancel()
    try:
        yield held
    except (ServerFailed, Stopped):
        _retire(key, held)
        raise
    finally:
        _give_back(key, held)


def _give_back(key: Hashable, held: Held) -> None:
    with _lock:
        held.callers -= 1
        if _held.get(key) is not held:
            _retire(key, held)
        elif not held.callers:
            held.idle = threading.Timer(IDLE_SECONDS, _retire, [key, held])
            held.idle.daemon = True
            held.idle.start()


def _retire(key: Hashable, held: Held) -> None:
    with _lock:
        if _held.get(key) is held:
            del _held[key]
        if not held.callers:
            held.connection.close()
