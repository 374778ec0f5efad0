"""Listens to watched folders, in the supervisor, and only notes that one has changed. A scan finds out how."""

import logging
import sys
import threading
from contextlib import suppress
from pathlib import Path

from assistant.heartbeat import watch_state
from jarvis_project import config

MOST_DIRECTORIES = 20_000  # the kernel's watches are shared with the user's other programs
WHOLE_TREE = sys.platform == "darwin"  # FSEvents takes a tree for the price of one directory
STEP_MS = 400


class Listener(threading.Thread):
    def __init__(self, watch: int, journal: logging.Logger) -> None:
        super().__init__(name=f"watch-{watch}", daemon=True)
        self.watch, self.journal, self.stopping = watch, journal, threading.Event()
        self.start()

    def run(self) -> None:
        """Where events cannot be had, each heartbeat is made to scan."""
        complaint = ""
        while not self.stopping.is_set():
            try:
                self._listen(watch_state.asked_for(self.watch))
            except (OSError, RuntimeError, ValueError) as error:
                if complaint != (complaint := str(error)):
                    self.journal.warning("Watch %d gets no file events, so it will be scanned: %s", self.watch, error)
                with suppress(OSError):
                    watch_state.note_change(self.watch)
                self.stopping.wait(config.current().think_interval_seconds)

    def _listen(self, directories: list[str]) -> None:
        """Directory by directory, so that an ignored one costs nothing. Returns if one of them is replaced."""
        import watchfiles  # a home with no watched folder need not load it

        if len(directories) > MOST_DIRECTORIES and not WHOLE_TREE:
            raise ValueError(f"it has over {MOST_DIRECTORIES:,} directories")
        wanted = set(directories)
        batches = watchfiles.watch(
            *directories[:1],
            *(each for each in directories[1:] if not WHOLE_TREE and Path(each).is_dir()),
            watch_filter=lambda _, path: path in wanted or path.rpartition("/")[0] in wanted,
            recursive=WHOLE_TREE,
            stop_event=self.stopping,
            debounce=2 * STEP_MS,
            step=STEP_MS,
            rust_timeout=STEP_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        for number, changes in enumerate(batches):
            if changes or not number:  # anything may have happened before the listening began
                watch_state.note_change(self.watch)
            if any(path in wanted and change != watchfiles.Change.modified for change, path in changes):
                return


class Watcher:
    def __init__(self, journal: logging.Logger) -> None:
        self.journal, self.folder = journal, config.home_folder("watches")
        self.listeners: dict[tuple[int, int], Listener] = {}

    def tend(self) -> None:
        with suppress(OSError, ValueError):  # a folder was unwatched just now
            asked = watch_state.requests(self.folder).items()
            for request in self.listeners.keys() - asked:
                self.listeners.pop(request).stopping.set()
            for request in asked - self.listeners.keys():
                self.listeners[request] = Listener(request[0], self.journal)

    def stop(self) -> None:
        for listener in self.listeners.values():
            listener.stopping.set()
        for listener in self.listeners.values():
            listener.join(2)
