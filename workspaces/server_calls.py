"""Only the server touches a run's real folder. A worker elsewhere stores a server call and awaits the reply."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar, cast

from django.db import connection
from redis import RedisError

from jarvis_project.errors import Refused
from jarvis_project.secrets import redact
from orchestration import broker, hosts
from orchestration.actions.change import LeaseLost, holding
from orchestration.models import ServerCall, Task
from orchestration.store.rows import insert
from orchestration.store.session import DATABASE_AWAY, release_connection

log = logging.getLogger(__name__)

F = TypeVar("F", bound=Callable[..., Any])

CHANNEL = "jarvis:errands"
POLL_SECONDS, POLLS_PER_PUBLISH = 0.04, 25
_known: dict[str, Callable[..., Any]] = {}
_running: set[str] = set()


def server_call(function: F) -> F:
    """Run this on the server, wherever it is called. It takes a held task and JSON, and must bear repeating."""
    _known[function.__name__] = function

    @wraps(function)
    def anywhere(task: Task, *arguments: Any) -> Any:
        return function(task, *arguments) if hosts.on_server() else _ask(task, function.__name__, arguments)

    return cast(F, anywhere)


def _ask(task: Task, name: str, arguments: tuple[Any, ...]) -> Any:
    if connection.in_atomic_block:
        raise Refused("A transactional tool cannot use the working folder from another host.")
    asked = ServerCall(task=task, lease=task.lease, name=name, arguments=arguments)
    insert([asked])
    row = ServerCall.objects.filter(pk=asked.pk)
    try:
        while not (reply := _publish_and_wait(asked)):
            with holding(task):  # the wait ends with the lease, and so with the run's budget
                pass
    finally:
        row.delete()
    if "value" in reply:
        return reply["value"]
    raise Refused(reply["refusal"]) if reply["refusal"] else LeaseLost


def _publish_and_wait(asked: ServerCall) -> dict[str, Any] | None:
    with suppress(RedisError):
        broker.client().publish(CHANNEL, str(asked.pk))
    for _ in range(POLLS_PER_PUBLISH):
        release_connection()
        time.sleep(POLL_SECONDS)
        reply = ServerCall.objects.values_list("reply", flat=True).get(pk=asked.pk)
        if reply:
            return reply
    return None


def serve() -> None:
    """Make this process the one that runs server calls. With SQLite there is no other host to send any."""
    if connection.vendor != "sqlite":
        hosts.declare_server()
        threading.Thread(target=_listen, name="server-calls", daemon=True).start()


def _listen() -> None:
    runners = ThreadPoolExecutor(4, "server-call")
    while True:
        try:
            hosts.publish_home()
            connection.close()
            with broker.client().pubsub(ignore_subscribe_messages=True) as pubsub:
                pubsub.subscribe(CHANNEL)
                while True:
                    message = pubsub.get_message(timeout=10)
                    if not message:
                        pubsub.ping()  # only writing shows that a connection is dead
                    elif message["type"] == "message" and (key := message["data"].decode()) not in _running:
                        _running.add(key)
                        runners.submit(_run, key)
        except (RedisError, *DATABASE_AWAY):
            connection.close()
            time.sleep(0.5)


def _run(key: str) -> None:
    """A server call that is dropped here is not lost: its worker publishes it again."""
    try:
        waiting = ServerCall.objects.filter(pk=key, reply__isnull=True)
        for asked in waiting.select_related("task__run__user"):
            waiting.update(reply=_reply(asked))
    finally:
        _running.discard(key)
        connection.close()


def _reply(asked: ServerCall) -> dict[str, Any]:
    asked.task.lease = asked.lease
    try:
        return {"value": _known[asked.name](asked.task, *asked.arguments)}
    except LeaseLost:
        return {"refusal": ""}
    except Refused as error:
        return {"refusal": str(error)}
    except DATABASE_AWAY:
        raise
    except Exception as error:
        log.exception("The server call %s failed", asked.name)
        return {"refusal": redact(f"The server could not use the folder: {error!r}")}
