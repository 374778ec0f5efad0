"""Passing on Hermes's words as it writes them.

The stream cannot be opened twice, so its thread outlives the claim: it goes on while the task is parked, holds no
worker and no database connection, and ends with Hermes's run. If it is lost, the answer comes in one piece.
"""

import threading
from contextlib import suppress
from functools import partial
from uuid import UUID

from gateway.visible import Answer
from orchestration import events
from workers.runtimes import hermes_api


class Listener:
    def __init__(self) -> None:
        self.news = threading.Event()
        self.concern = ""  # why Hermes wants the approval that it waits for, which only the stream says

    def pause(self, seconds: float) -> None:
        self.news.wait(seconds)
        self.news.clear()


_listeners: dict[str, Listener] = {}


def listener(remote_id: str) -> Listener:
    """The one that hears this run in this process, or else one that hears nothing."""
    return _listeners.get(remote_id) or Listener()


def listen(run_id: UUID, remote_id: str) -> None:
    _listeners[remote_id] = Listener()
    threading.Thread(target=_relay, args=(run_id, remote_id), name="hermes", daemon=True).start()


def _relay(run_id: UUID, remote_id: str) -> None:
    heard, new_answer = _listeners[remote_id], partial(Answer, {}, partial(events.stream_text, run_id))
    answer = new_answer()
    try:
        with suppress(hermes_api.HermesError):
            for event in hermes_api.events(remote_id):
                if event["event"] == "message.delta":
                    answer.feed(event["delta"])
                    continue
                if event["event"] == "tool.started":
                    answer = new_answer()  # words before a call are not the answer
                heard.concern = event.get("description", "")
                heard.news.set()
    finally:
        del _listeners[remote_id]
