"""A PostgreSQL server of the tests' own, on loopback, in a scratch folder."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psutil
import psycopg

from tests.support.service import free_port

ACCOUNT = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root


def programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: float(path.parent.name), reverse=True)
    initdb = shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *map(str, debian)]))
    if not initdb:
        raise RuntimeError("These tests need PostgreSQL's server: `apt install postgresql`, or put initdb on PATH.")
    return Path(initdb).resolve().parent


class Postgres:
    def __init__(self, address="127.0.0.1", port=None):
        self.programs, self.address, self.port, self.password = (
            programs(),
            address,
            port or free_port(),
            uuid.uuid4().hex,
        )
        self.folder = Path(tempfile.mkdtemp(prefix="jarvis-postgres-"))
        self.data = self.folder / "data"

    def __enter__(self):
        (self.folder / "password").write_text(self.password)
        if ACCOUNT:
            for path in self.folder, self.folder / "password":
                shutil.chown(path, ACCOUNT)
        self._run("initdb", "-U", "jarvis", "-A", "md5", "--pwfile=password", "-E", "UTF8", "--locale=C", "--no-sync")
        with (self.data / "postgresql.conf").open("a") as settings:
            settings.write(f"port = {self.port}\nlisten_addresses = '{self.address}'\nunix_socket_directories = ''\n")
            settings.write("fsync = off\n")  # the tests kill processes, never the machine
        (self.data / "pg_hba.conf").write_text("host all all samenet md5\n")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, database="postgres"):
        return f"postgresql://jarvis:{self.password}@{self.address}:{self.port}/{database}"

    def new_database(self, name=""):
        name = name or f"jarvis_{uuid.uuid4().hex[:8]}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    @property
    def running(self):
        return (self.data / "postmaster.pid").exists()

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def processes(self):
        postmaster = psutil.Process(int((self.data / "postmaster.pid").read_text().split()[0]))
        return [postmaster, *postmaster.children()]

    def start(self):
        if not self.running:
            self._run("pg_ctl", "start", "--log=log")

    def stop(self, mode="immediate"):
        """`immediate` is a crash, from which the next start recovers. `fast` is an orderly shutdown."""
        if self.running:
            self._run("pg_ctl", "stop", f"--mode={mode}")

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.data, *arguments]
        done = subprocess.run(command, cwd=self.folder, user=ACCOUNT, env={}, capture_output=True, text=True)
        assert not done.returncode, f"{program} exited {done.returncode}:\n{done.stdout}{done.stderr}"
