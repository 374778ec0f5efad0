"""Reading a watched folder: what may be looked at, and what it holds. No link is followed."""

import os
import stat
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from assistant.heartbeat.masking import mask
from orchestration.rules import sensitive
from texts import encodings
from workspaces import disk
from workspaces.ignores import Rules, is_ignored, parse_rules
from workspaces.scanning import NO_TEXT, Source

IGNORE_FILES = (".gitignore", ".jarvisignore")
# Editors' and TeX's leavings, lock files, and Jarvis's own drafts. A `.jarvisignore` can take any back with `!`.
CLUTTER = """*~ .*.sw? .#* \\#*# *.tmp .DS_Store .jarvis-*.draft .jarvisignore .obsidian/ .idea/ .*_cache/ .tox/
*.aux *.bbl *.blg *.fls *.fdb_latexmk *.toc *.lock package-lock.json secrets.* .secrets* /secrets/"""
LARGEST_FILE = 2**20
SNIFFED = 2**13

Files = dict[str, list[int]]  # each name's size, and its time in nanoseconds


class Folder:
    def __init__(self, root: Path, apart: Collection[str] = ()) -> None:
        """The folders in `apart` have watches of their own, on terms of their own."""
        self.root, self.source, self.apart = root, Source(root), apart
        self._rules = {"..": parse_rules("", CLUTTER.split())}

    def walk(self) -> Iterator[tuple[str, Files]]:
        """Each directory that is wanted, as `a/b/`, with all its files: `wants` is too slow to ask of each."""
        waiting = deque([""])
        while waiting:
            directory, files = waiting.popleft(), {}
            with suppress(OSError), os.scandir(self.root / directory) as entries:
                for entry in sorted(entries, key=lambda entry: entry.name):
                    if entry.is_dir(follow_symlinks=False):
                        waiting.extend(filter(self._admits, [f"{directory}{entry.name}/"]))
                    elif entry.is_file(follow_symlinks=False) and not NO_TEXT.search(entry.name):
                        with suppress(OSError):
                            found = entry.stat(follow_symlinks=False)
                            files[entry.name] = [found.st_size, found.st_mtime_ns]
            yield directory, files

    def unwanted(self) -> Iterator[Path]:
        """The outermost files and directories that are skipped. Links are left out, since they hold nothing."""
        for directory, _ in self.walk():
            with suppress(FileNotFoundError):
                entries = [each for each in (self.root / directory).iterdir() if not each.is_symlink()]
                yield from (each for each in entries if not self._admits(directory + each.name + "/" * each.is_dir()))

    def wants(self, name: str) -> bool:
        directories = [name[: end + 1] for end, character in enumerate(name) if character == "/"]
        return all(map(self._admits, [*directories, name]))

    def _admits(self, name: str) -> bool:
        above, slash, last = name.removesuffix("/").rpartition("/")
        return (
            last not in sensitive.SKIPPED
            and self.source.carries(name)
            and str(self.root / name) not in self.apart
            and not is_ignored(name, self._rules_in(above + slash))
        )

    def _rules_in(self, directory: str) -> Rules:
        if directory not in self._rules:
            above, slash, _ = directory[:-1].rpartition("/")
            files = [*([] if directory else [".git/info/exclude"]), *IGNORE_FILES]
            lines = [line for file in files for line in self._lines(directory + file)]
            outer = self._rules_in(above + slash if directory else "..")
            self._rules[directory] = parse_rules(directory, lines) + outer
        return self._rules[directory]

    def _lines(self, name: str) -> list[str]:
        """An ignore file may be a link. One that is there and cannot be read must stop the scan."""
        path = self.root / name
        data = path.read_bytes() if os.path.isfile(path) else b""  # noqa: PTH113 (never raises)
        # If its encoding is in doubt, the patterns that are ASCII must still hold.
        return (encodings.text_or_none(data) or data.decode(errors="replace")).splitlines()

    def read(self, name: str) -> tuple[bytes, float] | None:
        """A regular file's bytes, cut just past the largest size that is compared, and when it was last altered."""
        path = self.root / name
        with (
            suppress(OSError),
            disk.parent_of(path) as parent,
            os.fdopen(os.open(path.name, disk.READING, dir_fd=parent), "rb") as file,
        ):
            found = os.fstat(file.fileno())
            if stat.S_ISREG(found.st_mode) and not _is_binary(start := file.read(SNIFFED)):
                return start + file.read(LARGEST_FILE + 1 - len(start)), found.st_ctime
        return None


def _is_binary(start: bytes) -> bool:
    return start.startswith(b"%PDF") or (b"\0" in start and encodings.text_or_none(start) is None)


def as_text(data: bytes) -> str | None:
    text = encodings.text_or_none(data)
    return text and mask("\n".join(text.splitlines()))
