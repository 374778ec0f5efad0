"""An agent's life: it registers, and does one task after another until it is stopped or revoked."""

import itertools
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

from interfaces.cli.agent.job import Abandoned, Job, Program
from interfaces.cli.api import Api, Refused, Unreachable, path
from interfaces.cli.output import Failure, Json, line, note

CLAIM = "/api/remote/claim?wait=30"
LONGEST_BEAT = 3  # seconds, so that a cancelled task's program does not run on for long
UNAUTHORISED, SERVER_ERROR, BUSY = 401, 500, (429, 503)
SERVER_ERRORS_BORNE = 10


class Session:
    def __init__(self, url: str, token: str, program: Program, **identity: str) -> None:
        self.program = program
        self.job: Job | None = None
        self.api = Api(url, token, local=False)
        try:
            joined = self.api.post("/api/remote/register", **identity)
        except Refused as refusal:
            if refusal.status != UNAUTHORISED:
                raise
            raise Failure(f"{url} refused the token. Make one there with `jarvis remote invite ROLE`.") from None
        self.api.token, self.pace = joined["token"], min(joined["heartbeat_seconds"], LONGEST_BEAT)

    def serve(self) -> None:
        threading.Thread(target=self._beat, daemon=True).start()
        try:
            while True:
                task = self._insist(CLAIM, {"working_on": []})
                if task:
                    self._do(task)
        except Refused as refusal:
            if refusal.status != UNAUTHORISED:
                raise
            raise Failure("This agent was revoked by the server's owner.") from None
        finally:
            self.api.timeout = 3
            with suppress(Failure):
                self.api.post("/api/remote/leave")

    def _do(self, task: Json) -> None:
        note(line(f"Task {task['id']}, attempt {task['attempt']}: {task['goal']}", width=200))
        self.job = job = Job(task, self.program, partial(self._progress, task))
        try:
            note(line(self._deliver(task, *job.run()), width=200))
        except Abandoned:
            note("The task was taken back.")
        finally:
            self.job = None

    def _deliver(self, task: Json, kind: str, body: Json) -> str:
        try:
            self._insist(_call(task, kind), body | {"lease": task["lease"]})
        except Refused as refusal:
            if body.get("level") == "retry":
                raise Abandoned from None
            # Perhaps the lease is stale, and this is refused too. If not, the next attempt hears what was wrong.
            reason = f"The {kind} was refused: {refusal} {body.get('reason', '')}".strip()
            return self._deliver(task, "failure", {"level": "retry", "reason": reason, "evidence": body["evidence"]})
        return f"Reported {body['level']}: {body['reason']}" if kind == "failure" else "Handed in."

    def _insist(self, target: str, body: Json) -> Any:
        """Every call bears repeating, so a server that is away is waited for."""
        errors = 0
        for tries in itertools.count():
            try:
                return self.api.request("POST", target, body)
            except (Unreachable, Refused) as error:
                status = getattr(error, "status", BUSY[-1])
                errors += status == SERVER_ERROR
                if status not in (*BUSY, SERVER_ERROR) or errors > SERVER_ERRORS_BORNE:
                    raise
                if not tries:
                    note(f"{error} Trying again until it answers.", "yellow")
            time.sleep(min(0.2 * (tries + 1), self.pace))

    def _progress(self, task: Json, message: str) -> None:
        with suppress(Failure):
            self.api.post(_call(task, "progress"), lease=task["lease"], message=message)

    def _beat(self) -> None:
        api = Api(self.api.url, self.api.token, local=False, timeout=10)
        while True:
            time.sleep(self.pace)
            job = self.job  # the reply is about this one, whatever is in hand by then
            working_on = [job.task["task_id"]] if job else []
            try:
                lost = api.post("/api/remote/heartbeat", working_on=working_on)["abandon"]
            except Failure as error:
                lost = working_on if getattr(error, "status", None) == UNAUTHORISED else []
            if job and job.task["task_id"] in lost:
                job.abandoned.set()


def _call(task: Json, name: str) -> str:
    return path("remote", "tasks", task["task_id"], name)
