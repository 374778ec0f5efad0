"""A plug-in for the workers under test: tools that linger or kill, commits that fail, and notes of what Celery did."""

import ctypes
import itertools
import json
import os
import random
import signal
import threading
import time

from celery import signals
from django.db import OperationalError, connection
from django.db.backends.base.base import BaseDatabaseWrapper
from kombu.transport.redis import Channel

from jarvis_project import config
from orchestration import jobs
from orchestration.models import Round, Task
from tools.base import ROW_WRITE, Context, tool
from workers.pool import LoopPool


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
    if not (context.folder / str(context.run.id)).exists():
        _append(context)
        connection.cursor().execute("SET LOCAL idle_in_transaction_session_timeout = 50")
        time.sleep(0.5)
    return "Awake."


def _note(topic: str, *facts: object) -> None:
    with (config.home() / f"{topic}.jsonl").open("ab", buffering=0) as file:
        file.write(json.dumps(facts).encode() + b"\n")


def _put(channel, queue, message, put=Channel._put, **options):
    _note("sent", queue, message)
    put(channel, queue, message, **options)


@signals.task_received.connect
def _note_callback(request, **_):
    """The sweep sends a verifier under its task's id, and the chord under one of Celery's."""
    if request.name == jobs.VERIFY and not _is_flaky():
        by_chord = not Task.objects.filter(pk=request.id).exists()
        _note("callbacks", request.args[0], by_chord, Round.objects.get(pk=request.args[0]).remaining)
        connection.close()


async def _run(pool, work, *rest, run=LoopPool._run):
    await run(pool, work, *rest)
    _note("handled", work.args[0])


_dice, _fates = random.Random(1), itertools.cycle(["lost", "unconfirmed", "fine"])


def _is_flaky() -> bool:
    return (config.home() / "flaky").exists()


def _fate_of_commit() -> str:
    """The steps' commits meet both faults in turn. A commit on a tool's thread may meet either."""
    thread = threading.current_thread().name
    if thread.startswith("steps"):
        return next(_fates)
    return _dice.choices(["lost", "unconfirmed", "fine"], [1, 1, 25])[0] if thread.startswith("tool") else "fine"


def _commit(database, commit=BaseDatabaseWrapper.commit):
    fate = _fate_of_commit() if _is_flaky() else "fine"
    if fate != "lost":
        commit(database)
    if fate != "fine":
        _note("commits", fate)
        raise OperationalError(f"the commit was {fate}")


Channel._put, BaseDatabaseWrapper.commit, LoopPool._run = _put, _commit, _run
