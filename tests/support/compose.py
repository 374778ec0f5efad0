"""The services of deploy/compose.yaml with no Docker engine: each one's own command, environment and health check.

Each runs as the image's user on a host of its own, from this checkout. PostgreSQL is the tests' own server.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import yaml

from tests.support.hosts import Host, run
from tests.support.postgres import Postgres
from tests.support.service import until

DEPLOY = Path(__file__).parents[2] / "deploy"
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
UID = re.search(r"^USER (\d+)$", DOCKERFILE, re.M)[1]
IMAGE_ENV = dict(pair.split("=") for pair in re.search(r"^ENV (.*)$", DOCKERFILE, re.M)[1].split())
# The checkout and its Python may be in a folder that only its owner can read.
AS_IMAGE_USER = ["setpriv", f"--reuid={UID}", f"--regid={UID}", "--clear-groups", "--no-new-privs"]
AS_IMAGE_USER += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]


def resolve(**variables):
    """Compose's own reading of the file, given these variables over the example's."""
    if not shutil.which("docker-compose"):
        raise RuntimeError("These tests need Compose, though no Docker engine: `apt install docker-compose`.")
    command = ["docker-compose", "--env-file", DEPLOY / "env.example", "--file", DEPLOY / "compose.yaml", "config"]
    return subprocess.run(command, env={"PATH": os.environ["PATH"]} | variables, capture_output=True, text=True)


class Stack(ExitStack):
    def __init__(self, network, **variables):
        super().__init__()
        self.network, self.variables, self.hosts, self.processes = network, variables, {}, {}

    def up(self):
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="jarvis-compose-")))
        (self.folder / "hosts").write_text("127.0.0.1 localhost postgres redis\n")
        (self.folder / "data").mkdir()
        self.postgres = self.enter_context(Postgres(port=5432))
        self.postgres.new_database("jarvis")
        resolved = resolve(POSTGRES_PASSWORD=self.postgres.password, **self.variables)
        assert not resolved.returncode, resolved.stderr
        self.services = yaml.safe_load(resolved.stdout.replace("$$", "$"))["services"]
        for wave in ["redis"], ["web"], ["worker", "beat", "flower"]:
            for name in wave:
                self._start(name)
            for name in wave:
                until(lambda name=name: self._is_ready(name), 120)

    def _start(self, name):
        host = self.hosts[name] = self.enter_context(Host(self.network, name, self.folder / "data"))
        run(*host.command("mount", "--bind", self.folder / "hosts", "/etc/hosts"))
        with (self.folder / f"{name}.log").open("w") as log:
            command = self.services[name]["command"]
            self.processes[name] = host.spawn(*AS_IMAGE_USER, *command, env=self._env(name), stdout=log, stderr=log)

    def _env(self, name):
        data, path = str(self.folder / "data"), f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin"
        return IMAGE_ENV | {"PATH": path, "HOME": data, "JARVIS_HOME": data} | self.services[name]["environment"]

    def _is_ready(self, name):
        assert self.processes[name].poll() is None, self.log(name)
        return "healthcheck" not in self.services[name] or self.is_healthy(name)

    def is_healthy(self, name):
        kind, *command = self.services[name]["healthcheck"]["test"]
        return not self.exec(name, *(["sh", "-c"] if kind == "CMD-SHELL" else []), *command).returncode

    def exec(self, name, *words):
        command = self.hosts[name].command(*AS_IMAGE_USER, *words)
        return subprocess.run(command, env=self._env(name), input="", capture_output=True, text=True, timeout=120)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()
