"""The one place that sends Celery work, and so the one chord builder.

A member is rebuilt from its row each time it is sent, so a blocked task joins its chord only when it is ready.
A lost message is no error: the task's row has an alarm, and the sweep sends it again.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID, uuid5

from celery import Signature
from kombu.exceptions import OperationalError
from redis import RedisError

from jarvis_project.celery import CONTROL_QUEUE, app
from orchestration.models import Task
from orchestration.rules.permissions import VERIFIER

log = logging.getLogger(__name__)

WORK = "jarvis.work"
VERIFY = "jarvis.verify"

lost = threading.Event()  # this process may have lost a message, so its sweep need not wait for the alarms


@contextmanager
def _best_effort() -> Iterator[None]:
    try:
        yield
    except (RedisError, OperationalError, OSError) as error:
        log.warning("Redis did not take a message, so the sweep will send it: %s", error)
        lost.set()


def _callback(round_id: UUID) -> Signature:
    return Signature(VERIFY, args=[str(round_id)], options={"queue": VERIFIER}, immutable=True, app=app)


def open_chord(round_id: UUID, size: int) -> None:
    with _best_effort():
        app.backend.set_chord_size(str(round_id), size)


def send(task: Task) -> None:
    name = f"{task.role_id}: {task.key}"  # what Flower shows
    with _best_effort():
        if task.round_id is None:
            app.send_task(WORK, [str(task.id), None], queue=task.role_id, task_id=str(task.id), shadow=name)
        elif task.kind == Task.Kind.VERIFY:
            _callback(task.round_id).delay()
        else:
            app.send_task(
                WORK,
                [str(task.id), str(task.round_id)],
                queue=CONTROL_QUEUE if task.remote else task.role_id,
                task_id=str(uuid5(task.round_id, task.key)),
                shadow=name,
                group_id=str(task.round_id),
                group_index=task.position,
                chord=_callback(task.round_id),
            )
