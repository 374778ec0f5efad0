"""The Celery app. It needs no Django, so beat and Flower stay small."""

import socket
from typing import Any

from celery import Celery
from celery.backends.redis import RedisBackend
from kombu.transport.redis import Channel

from jarvis_project import config

CONTROL_QUEUE = "jarvis.control"  # a dot cannot occur in a role's name
# A worker only listens on its connection, so without these it would not notice for hours that the other end was gone.
_KEEPALIVE = {"TCP_KEEPIDLE": 5, "TCP_KEEPINTVL": 2, "TCP_USER_TIMEOUT": 10_000}


class ChordBackend(RedisBackend):
    """Counts chord members and nothing else. Nobody waits on a result, and the stock backend subscribes to each."""

    def on_task_call(self, *args: Any, **kwargs: Any) -> None: ...

    def add_pending_result(self, *args: Any, **kwargs: Any) -> None: ...

    def remove_pending_result(self, *args: Any, **kwargs: Any) -> None: ...


def _celery_url(url: str) -> str:
    return url.replace("unix://", "redis+socket://", 1).replace("?db=", "?virtual_host=") if "unix://" in url else url


_url = _celery_url(config.current().effective_redis_url)

Channel.do_restore = False  # or kombu tries to put messages back into a Redis that is gone, and dumps them in /tmp

app = Celery("jarvis", fixups=[])  # Django's fix-up would reconnect to the database around every task
app.conf.update(
    broker_url=_url,
    result_backend=f"{__name__}:ChordBackend+{_url.replace('redis+socket', 'socket')}",
    # SQL is the truth and the sweep sends again whatever is lost, so the broker need not track deliveries.
    broker_transport_options={
        "ack_emulation": False,
        "priority_steps": [0],
        "socket_connect_timeout": 2,
        "socket_timeout": 5,
        "socket_keepalive": True,
        "socket_keepalive_options": {getattr(socket, k): v for k, v in _KEEPALIVE.items() if hasattr(socket, k)},
        "max_retries": 0,  # a sender holds a database connection, so it must not sit out Redis's absence
    },
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    result_backend_transport_options={"retry_policy": {"max_retries": 0}},
    result_backend_thread_safe=True,  # or each thread opens connections of its own
    redis_socket_timeout=5,
    task_publish_retry_policy={"max_retries": 1, "interval_start": 0},
    task_default_queue=CONTROL_QUEUE,
    task_ignore_result=True,
    worker_prefetch_multiplier=0,  # a full worker must still receive the tick and verifiers
    worker_cancel_long_running_tasks_on_connection_loss=True,  # none is acknowledged late: this only ends a warning
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={"tick": {"task": "jarvis.tick", "schedule": 1.0}},
)
