"""Not a test: times how long a lost worker's tasks take to run again. `python -m tests.faults.takeover [TASKS]`"""

import statistics
import sys
import threading
import time
from contextlib import contextmanager

from tests.support.cluster import Cluster
from tests.support.postgres import Postgres
from tests.support.scripted import ScriptedModel, say
from tests.support.service import until

TRIALS = 5


@contextmanager
def killed(cluster):
    cluster.kill("worker-a")
    yield


def frozen(cluster):
    """The survivor then has only the silence to go by, as it has for a worker on another host."""
    return cluster.frozen("worker-a")


def trial(cluster, fault, tasks, phase):
    """Seconds from the fault until the model has heard from every task again."""
    over, asks = threading.Event(), cluster.model.asks
    cluster.model.script = lambda ask: over.wait() and say("Done.")
    asks.clear()
    cluster.kill("worker-b")  # so that the other takes every task
    runs = [cluster.submit() for _ in range(tasks)]
    until(lambda: len(asks) == tasks)
    cluster.revive()
    time.sleep(3 + phase)  # a new worker watches for a lease before it judges; and heartbeats are a second apart
    with fault(cluster):
        began = time.monotonic()
        until(lambda: len(asks) == 2 * tasks)
        seconds = time.monotonic() - began
    over.set()
    for run_id in runs:
        cluster.wait(run_id, "completed")
    cluster.revive()
    return seconds


def main(tasks):
    with Postgres() as postgres, ScriptedModel() as model:
        for name, server in ("SQLite", None), ("PostgreSQL", postgres):
            with Cluster(model, server) as cluster:
                for fault in killed, frozen:
                    times = [trial(cluster, fault, tasks, number / TRIALS) for number in range(TRIALS)]
                    print(f"{name}, {fault.__name__}: median {statistics.median(times):.1f} s, most {max(times):.1f} s")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
