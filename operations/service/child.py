"""One supervised process: started, logged, and started again when it ends."""

import logging
import subprocess
import threading
import time
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from typing import IO

import psutil

from jarvis_project import config, secrets
from operations.service import launch, state
from processes import registry

LOG_BYTES = 5 * 2**20
OLD_LOGS = 3
FIRST_DELAY, LONGEST_DELAY = 0.25, 30.0
STEADY_SECONDS = 10  # a process that lived this long is not in a crash loop


def log_for(name: str, pattern: str = "%(message)s") -> logging.Logger:
    path = config.home_folder("logs") / f"{name}.log"
    handler = RotatingFileHandler(path, maxBytes=LOG_BYTES, backupCount=OLD_LOGS, encoding="utf-8")
    handler.setFormatter(secrets.RedactingFormatter(pattern))
    log = logging.Logger(name)
    log.addHandler(handler)
    return log


class Child:
    def __init__(self, name: str, command: list[str], variables: dict[str, str], journal: logging.Logger) -> None:
        self.name, self.command, self.variables, self.journal = name, command, variables, journal
        self.log = log_for(name)
        self.process: subprocess.Popen[str] | None = None
        self.last_words = ""
        self.started_at = self.due_at = self.delay = 0.0

    def tend(self) -> None:
        """Notice an exit, and start the process when its turn has come."""
        if self.process and (status := self.process.poll()) is not None:
            self.reader.join(0.2)
            how = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
            self._ended(how, failed=status > 0)
        if self.process is None and time.monotonic() >= self.due_at:
            try:
                self._start()
            except OSError as error:
                self._ended(f"could not be started ({error})", failed=True)

    def _start(self) -> None:
        self.started_at, self.last_words = time.monotonic(), ""
        self.process = subprocess.Popen(
            self.command,
            cwd=launch.empty_folder(),
            env=launch.environment() | self.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,  # Ctrl-C is for the supervisor, which stops its children in order
        )
        self.reader = threading.Thread(target=self._copy_to_log, args=(self.process.stdout,), daemon=True)
        self.reader.start()
        try:
            with suppress(psutil.NoSuchProcess):
                registry.register(self.name, self.process.pid)
        except OSError:  # a full disk: nothing could stop a process that is not on record
            self.process.kill()
            self.process.wait()
            raise
        self.journal.info("Started %s as process %d.", self.name, self.process.pid)

    def _copy_to_log(self, output: IO[str]) -> None:
        with output:
            for line in output:
                self.log.info(line.rstrip("\n"))
                self.last_words = line.strip() or self.last_words

    def _ended(self, how: str, *, failed: bool) -> None:
        self.process, now = None, time.monotonic()
        crash_loop = now - self.started_at < STEADY_SECONDS
        self.delay = min(max(2 * self.delay, FIRST_DELAY), LONGEST_DELAY) if crash_loop else 0
        self.due_at = now + self.delay
        report = f"{self.name} {how}" + (f": {self.last_words}" if self.last_words else "")
        self.journal.warning("%s (next start in %g s)", report, self.delay)
        if failed:
            state.report_failure(report)
