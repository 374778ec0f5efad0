"""A server and a second machine, joined by a switch and sharing no disk. The tests stand on the server."""

import os
import subprocess
from contextlib import contextmanager

import redis

from operations.service import launch
from tests.support.cluster import Cluster
from tests.support.hosts import Host, Network, Switch, run
from tests.support.postgres import Postgres
from tests.support.scripted import ScriptedModel
from tests.support.service import JARVIS, until

SERVER, FAR = "10.0.0.1", "10.0.0.2"
PORT = 8742
REDIS_PASSWORD = "a-redis-password"


class Server(Cluster):
    """Its one worker leaves the executor and the verifier to others, until a test launches `worker-b`."""

    def __init__(self, model, postgres):
        self.far_url = f"http://{SERVER}:{PORT}"
        super().__init__(model, postgres, port=PORT, bind="0.0.0.0", public_url=self.far_url, agent_offline_seconds=5)
        self.env["JARVIS_REDIS_URL"] = f"redis://:{REDIS_PASSWORD}@{SERVER}:6379"
        self.redis = redis.Redis.from_url(self.env["JARVIS_REDIS_URL"])
        self.commands["redis"][1:] = ["--bind", SERVER, "--requirepass", REDIS_PASSWORD, "--save", ""]
        self.commands["worker-a"] = launch.python("workers", "--roles", "coordinator,analyst")
        self.spare = {"worker-b": self.commands.pop("worker-b")}
        self.urls = {name: self.env[name] for name in ("JARVIS_DATABASE_URL", "JARVIS_REDIS_URL")}

    @contextmanager
    def spare_worker(self):
        self.commands |= self.spare
        self.revive()
        try:
            yield
        finally:
            del self.commands["worker-b"]
            self.children["worker-b"].terminate()
            self.children["worker-b"].wait()

    def hosts_at_work(self):
        return {worker["host"] for worker in self.get("/api/status")["workers"]}


class FarHost(Host):
    """Its own disk is mounted where the server keeps everything, so equal paths hold different files."""

    def __init__(self, network, switch, server):
        super().__init__(network, "far", server.home.parent, server.postgres.folder)
        self.switch, self.server, self.home = switch, server, server.home.parent / "far-home"
        self.log = server.home / "logs" / "far.log"

    def cut_off(self):
        return self.switch.cut_off(self.network)

    def connections(self, port):
        return run(*self.command("ss", "--no-header", "--tcp", "state", "established", "dport", port)).splitlines()

    def _options(self, variables):
        return {"env": {"PATH": os.environ["PATH"], "JARVIS_HOME": str(self.home)} | variables, "text": True}

    def jarvis(self, *arguments, **variables):
        command = self.command(JARVIS, *arguments)
        return subprocess.run(command, capture_output=True, timeout=120, **self._options(variables))

    def start(self, *arguments, **variables):
        with self.log.open("a") as log:
            return self.spawn(JARVIS, *arguments, stdout=log, stderr=log, **self._options(variables))

    @contextmanager
    def worker(self, *arguments):
        """A worker that is told the two URLs and nothing else."""
        worker = self.start("worker", *arguments, **self.server.urls)
        try:
            until(lambda: self.name in self.server.hosts_at_work() or worker.poll() is not None, 90)
            assert worker.poll() is None, self.log.read_text()
            yield worker
        finally:
            if worker.poll() is None:
                self.program(worker).terminate()
                worker.wait()


@contextmanager
def two_machines():
    with Switch() as switch, Network() as here, Network() as there, here.entered():
        switch.plug(here, SERVER)
        switch.plug(there, FAR)
        with (
            Postgres(SERVER) as postgres,
            ScriptedModel(address=SERVER) as model,
            Server(model, postgres) as server,
            FarHost(there, switch, server) as far,
        ):
            yield server, far
