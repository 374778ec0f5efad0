"""Keeps a home's processes running until it is told to stop. Its argument is the Redis server to run, if any."""

import fcntl
import signal
import sys
import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from subprocess import TimeoutExpired

from assistant.channels import wanted
from jarvis_project import config
from operations.service import frozen, launch, redis_server, state, stopping
from operations.service.child import Child, log_for
from operations.service.watcher import Watcher
from processes import registry

MODULES = {
    "web": "interfaces.api.server",
    "worker": "workers",
    "beat": "interfaces.daemon.beat",
    "flower": "interfaces.daemon.flower",
    "channels": "assistant.channels",
}
CHILDREN = ("redis", *MODULES)
LOOK_SECONDS = 1.0  # for a request for Flower, a watch or a channel, which comes with no signal


class Supervisor:
    def __init__(self, redis_binary: str) -> None:
        self.journal = log_for(state.SUPERVISOR, "%(asctime)s %(message)s")
        self.stopping = threading.Event()
        self.signals: SimpleQueue[int] = SimpleQueue()  # unlike an event, it is safe to use in a handler
        self.children: dict[str, Child] = {}
        self.watcher = Watcher(self.journal)
        self.channels_wanted = wanted.mark()
        settings = config.current()
        # The address is published, so a restarted child must not follow an edit of config.toml away from it.
        self.address = {"JARVIS_PORT": str(settings.port), "JARVIS_BIND": settings.bind}
        if redis_binary:  # Redis refuses to start in a locale that is not installed
            self.children["redis"] = Child("redis", redis_server.command(redis_binary), {"LC_ALL": "C"}, self.journal)
        for name in ("worker", "web", "beat"):
            self._add(name)

    def _add(self, name: str) -> None:
        self.children[name] = Child(name, launch.python(MODULES[name]), self.address, self.journal)

    def hear_signals(self) -> None:
        for each in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGCHLD):
            signal.signal(each, lambda number, _: self.signals.put(number))

    def stop(self) -> None:
        self.signals.put(signal.SIGTERM)

    def run(self) -> None:
        with state.run_file("supervisor.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            registry.register(state.SUPERVISOR)
            if not config.current().database_url:
                threading.Thread(target=frozen.watch, args=(self.stopping, self.journal), daemon=True).start()
            try:
                self._supervise()
            except Exception:
                self.journal.exception("The supervisor failed.")
                raise
            finally:
                stopping.stop_all_but_supervisor()
                self.watcher.stop()
                state.report_failure("it was stopped")
                self.journal.info("Stopped.")

    def _supervise(self) -> None:
        while not self.stopping.is_set():
            if "flower" not in self.children and state.Addresses.published().flower_port:
                self._add("flower")
            self._tend_channels()
            for child in self.children.values():
                child.tend()
            self.watcher.tend()
            self._wait()

    def _tend_channels(self) -> None:
        """The channels process runs only while there is a channel."""
        is_wanted = self.channels_wanted.exists()
        if is_wanted and "channels" not in self.children:
            self._add("channels")
        elif not is_wanted and (child := self.children.pop("channels", None)) and child.process:
            stopping.stop(["channels"])
            with suppress(TimeoutExpired):  # it counts as gone before its last threads end, and must still be reaped
                child.process.wait(stopping.GRACE_SECONDS)

    def _wait(self) -> None:
        """Until a child ends, one is due to be started, or the order comes to stop."""
        waits = [child.due_at - time.monotonic() for child in self.children.values() if child.process is None]
        with suppress(Empty):
            if self.signals.get(timeout=max(min([LOOK_SECONDS, *waits]), 0)) != signal.SIGCHLD:
                self.stopping.set()


if __name__ == "__main__":
    supervisor = Supervisor(redis_binary=sys.argv[1])
    supervisor.hear_signals()
    supervisor.run()
