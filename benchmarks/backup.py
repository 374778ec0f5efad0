"""The time and memory of a backup and a restore as the store grows: `python -m benchmarks.backup [RUNS...]`.

A few real runs of four subtasks are copied in bulk. The service is running while each backup is made.
"""

import os
import subprocess
import sys
import time

from benchmarks.workloads import FAN4, STEP
from tests.support.postgres import Postgres
from tests.support.scripted import Answer, Ask, ScriptedModel, call, say
from tests.support.service import Service

ORIGINALS = 10


def script(ask: Ask) -> Answer:
    if ask.role == "verifier":
        return call("report_verdict", accept=True, reason="All four are there.")
    if ask.results:
        return say("Done.")
    plan = [{"id": task, **STEP} for task in FAN4.plan]
    return call("collaborate", tasks=plan) if ask.task == "root" else call("add_todo", title="Milk")


def timed(what: str, service: Service, *arguments: str) -> None:
    began, command = time.monotonic(), service.spawn(*arguments)
    _, status, usage = os.wait4(command.pid, 0)
    if status:
        raise SystemExit(command.stderr.read())
    seconds = f"{time.monotonic() - began:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU)"
    print(f"  {what}: {seconds}, {usage.ru_maxrss / 1024:.0f} MiB. {command.stdout.readline()}", end="", flush=True)


def main(sizes: list[int]) -> None:
    with ScriptedModel(script) as model, Service(model.url) as service, Postgres() as postgres:
        if {service.run()["status"] for _ in range(ORIGINALS)} != {"completed"}:
            raise SystemExit("The runs to be copied did not complete.")
        copies, env = 0, service.env | {"DJANGO_SETTINGS_MODULE": "jarvis_project.settings"}
        for size in sizes:
            span = str(copies + 1), str(copies := size // ORIGINALS - 1)
            subprocess.run([sys.executable, "-m", "benchmarks.seed", "clone", *span], env=env, check=True)
            print(f"{size:,} runs, in {(service.home / 'jarvis.sqlite3').stat().st_size / 1e6:.0f} MB of SQLite")
            file, moved = str(service.folder / str(size)), Service(database_url=postgres.new_database())
            timed("Backup of SQLite", service, "backup", file)
            timed("Restore into SQLite", Service(), "restore", file)
            timed("Restore into PostgreSQL", moved, "restore", file)
            timed("Backup of PostgreSQL", moved, "backup", file, "--replace")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [1000, 10_000])
