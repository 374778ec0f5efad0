"""A PostgreSQL server with its stock settings, so that a commit waits for the disk."""

import shutil
import signal
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import psycopg

from benchmarks.load import until
from benchmarks.processes import Server, free_port, output, spawned
from tests.support.postgres import ACCOUNT, programs


@asynccontextmanager
async def started() -> AsyncIterator[Server]:
    async def accepts() -> bool:
        try:
            psycopg.connect(url).close()
        except psycopg.OperationalError:
            return False
        return True

    port = free_port()
    url = f"postgresql://benchmark@127.0.0.1:{port}/postgres"
    with tempfile.TemporaryDirectory(prefix="jarvis-benchmark-") as folder:
        if ACCOUNT:
            shutil.chown(folder, ACCOUNT)
        initdb = [programs() / "initdb", "data", "-U", "benchmark", "-A", "trust", "-E", "UTF8", "--no-sync"]
        await output(initdb, cwd=folder, user=ACCOUNT)
        postgres = [programs() / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", ""]
        async with spawned(postgres, Path(folder, "log"), signal.SIGQUIT, user=ACCOUNT) as process:
            await until(accepts, "PostgreSQL to start")
            yield Server(url, process.pid)
