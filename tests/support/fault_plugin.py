"""A plug-in for the workers under test: tools that linger or kill, commits that fail, and notes of what Celery did."""

import ctypes
import itertools
import json
import os
import random
import signal
import threading
import time
import traceback

from celery import signals
from django.db import OperationalError, connection
from django.db.backends.base.base import BaseDatabaseWrapper
from kombu.transport.redis import Channel

from jarvis_project import config
from orchestration import jobs
from orchestration.models import Round
from tools.base import ROW_WRITE, Context, tool


def _append(context: Context) -> None:
    with (context.folder / str(context.run.id)).open("a") as file:
        file.write(f"{context.task.key}\n")


@tool()
def append_line(context: Context) -> str:
    """Add the task's id to the run's file."""
    time.sleep(0.05)  # so that a kill may fall on either side of the effect
    _append(context)
    time.sleep(0.05)
    return "Added."


@tool(idempotent=True)
def linger(context: Context) -> str:
    """Leave a trace, and return only if an earlier call has left one."""
    is_first = not (context.folder / str(context.run.id)).exists()
    _append(context)
    if is_first:
        context.stop.wait()
    return "Lingered."


@tool(idempotent=True)
def poison() -> None:
    """Kill the worker."""
    time.sleep(0.3)
    os.kill(os.getpid(), signal.SIGKILL)


@tool()
def hog() -> str:
    """Keep every other thread from running, the heartbeat included, for longer than a lease."""
    ctypes.PyDLL(None).sleep(5)  # PyDLL keeps the interpreter's lock
    return "Hogged."


@tool(**ROW_WRITE)
def doze(context: Context) -> str:
    """The first time, leave the transaction idle for longer than PostgreSQL allows, as a frozen worker would."""
    if context.task.lease == 1:
        connection.cursor().execute("SET LOCAL idle_in_transaction_session_timeout = 50")
        time.sleep(0.5)
    return "Awake."


def _note(topic: str, *facts: object) -> None:
    with (config.home() / f"{topic}.jsonl").open("ab", buffering=0) as file:
        file.write(json.dumps(facts).encode() + b"\n")


def _put(channel, queue, message, put=Channel._put, **options):
    _note("sent", queue, message)
    put(channel, queue, message, **options)


@signals.task_prerun.connect
def _note_callback(task, args, **_):
    if task.name == jobs.VERIFY and not _is_flaky():
        members_left = Round.objects.get(pk=args[0]).remaining
        _note("callbacks", args[0], task.request.parent_id, members_left)


@signals.task_postrun.connect
def _note_end(task, args, state, **_):
    if args:
        _note("handled", args[0], state)


_dice, _thread = random.Random(1), threading.local()


def _is_flaky() -> bool:
    return (config.home() / "flaky").exists()


def _fate_of_commit() -> str:
    """Whatever must be persisted meets both faults. Any other commit of a task may meet either."""
    callers = {frame.f_code.co_name for frame, _ in traceback.walk_stack(None)}
    if "persist" in callers:
        return next(vars(_thread).setdefault("fates", itertools.cycle(["lost", "unconfirmed", "fine"])))
    return _dice.choices(["lost", "unconfirmed", "fine"], [1, 1, 25])[0] if "_hold" in callers else "fine"


def _commit(database, commit=BaseDatabaseWrapper.commit):
    fate = _fate_of_commit() if _is_flaky() else "fine"
    if fate != "lost":
        commit(database)
    if fate != "fine":
        _note("commits", fate)
        raise OperationalError(f"the commit was {fate}")


Channel._put, BaseDatabaseWrapper.commit = _put, _commit
