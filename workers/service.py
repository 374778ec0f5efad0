"""A worker process: Celery on the role queues, beside the threads that keep it honest."""

import os
import socket
from typing import Any

from celery import signals

from jarvis_project.celery import app
from orchestration.models import Role
from tools import registry
from workers.liveness import Liveness
from workers.pool import LanedPool


def serve(roles: list[str], concurrency: int) -> None:
    known = list(Role.objects.values_list("name", flat=True))
    if unknown := set(roles) - set(known):
        raise SystemExit(f"There is no role {min(unknown)!r}. The roles are: {', '.join(known)}.")
    registry.publish()
    name = f"worker-{os.getpid()}@{socket.gethostname()}"

    def listen(queue: str) -> None:
        worker.consumer.call_soon(worker.consumer.add_task_queue, queue)

    def keep_our_logging(**_: Any) -> None: ...

    liveness = Liveness(name, roles, listen)
    signals.setup_logging.connect(keep_our_logging)
    signals.worker_ready.connect(lambda **_: liveness.start(), weak=False)
    worker = app.Worker(
        hostname=name,
        queues=liveness.row.queues,
        pool_cls=LanedPool,
        concurrency=concurrency,
        quiet=True,
        without_mingle=True,
        without_gossip=True,
    )
    worker.start()
    liveness.stop()
    os._exit(worker.exitcode or 0)  # a plug-in's tool that ignores `stop` must not keep the process
