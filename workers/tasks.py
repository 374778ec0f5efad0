"""The Celery tasks. A message carries ids only, and any of them may arrive twice, late or never."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from celery.exceptions import Ignore
from django.db import connection

from assistant.actions import reminders
from assistant.channels import retention
from jarvis_project.celery import app
from jarvis_project.secrets import redact
from orchestration import jobs, queries, readiness, rows
from orchestration.actions import failures, hooks, pruning
from orchestration.actions.change import DATABASE_AWAY, LeaseLost
from orchestration.models import Task
from orchestration.rules.errors import Refused
from tools import registry
from workers import claims, llm, runtimes, upkeep, verifier

log = logging.getLogger(__name__)

TICK = "jarvis.tick"
_showing_events = threading.Lock()
_verifier_of = rows.prepared(lambda round_id: Task.objects.filter(round=round_id, kind=Task.Kind.VERIFY))
_pruner = pruning.Pruner(retention.outlived)


@app.task(name=jobs.WORK)
def work(task_id: str, round_id: str | None) -> None:
    """A request, or a member of a chord. Returning is what the chord counts, so only an ended member returns."""
    ended = False
    with _contained():
        found = rows.find(Task, UUID(task_id))
        if found and (round_id is None or round_id == str(found.round_id)):
            ended = _hold(found, runtimes.execute).ended
    if round_id and not ended:  # Celery takes milliseconds over an exception, so a request is spared it
        raise Ignore


@app.task(name=jobs.VERIFY)
def verify(round_id: str) -> None:
    with _contained():
        for found in _verifier_of(UUID(round_id)):
            _hold(found, verifier.verify)


@app.task(name=TICK, send_events=False)
def tick() -> None:
    readiness.note_tick()
    with _contained():
        reminders.tick()
        if registry.loaded().hooked("on_event") and not _showing_events.locked():
            with _showing_events:
                for event in hooks.take_new_events():
                    registry.loaded().notify("on_event", event)
        runtimes.tend()
        _pruner.step()
        for name in upkeep.due():
            keep_up.delay(name)


@app.task(name="jarvis.upkeep")
def keep_up(name: str) -> None:
    with _contained():
        upkeep.JOBS[name].run()


def _hold(found: Task, act: Callable[[claims.Claim], None]) -> Task:
    with claims.take(found) as claim, suppress(LeaseLost):
        if claim is None:
            return found
        try:
            act(claim)
        except (LeaseLost, *DATABASE_AWAY):
            raise
        except (llm.ModelError, Refused) as error:
            failures.fail(claim.task, str(error))
        except Exception as error:
            log.exception("Task %s failed", found.id)
            failures.fail(claim.task, redact(f"Jarvis hit an internal error, which is in the worker's log: {error!r}"))
        return claim.task
    return found


@contextmanager
def _contained() -> Iterator[None]:
    """A member that raised would break its chord. Whatever it left undone, the sweep picks up."""
    try:
        yield
    except DATABASE_AWAY as error:
        log.warning("The database failed under a job, and the sweep will bring it back: %r", error)
        connection.close()
        jobs.lost.set()
    except Exception:
        log.exception("A job was dropped, and the sweep will bring it back")
        connection.close()
    finally:
        queries.release_connection()
