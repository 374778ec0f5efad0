"""Replaying one task's changes on another tree, and showing them."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from orchestration.rules import diffs
from workspaces import git, trees
from workspaces.trees import LINK, Changes, Entry, Store, Tree

LABELS = ("their work", "the original", "your work")
MARKER = re.compile(rb"^(<{7} their work|>{7} your work)\r?$", re.MULTILINE)
MAX_DIFFED_BYTES, MAX_DIFF = 200_000, 500_000


def replay(store: Store, tree: Tree, changes: Changes) -> tuple[Tree, list[str]]:
    """The tree with the changes made, and the conflicts. Such a file has markers if it can, or else stays as it was."""
    entries, conflicts = {}, []
    for name, (before, after) in changes.items():
        if name.endswith("/") or tree.get(name) in (before, after):
            entries[name] = after
        else:
            entries[name], is_clean = _merge(store, tree.get(name), before, after)
            conflicts += [] if is_clean else [name]
    merged = trees.updated(tree, entries.items())
    clashes = trees.clashes(merged)
    if clashes:
        inside = tuple(f"{name}/" for name in clashes)
        merged = trees.updated(tree, (pair for pair in entries.items() if not f"{pair[0]}/".startswith(inside)))
    return merged, sorted({*conflicts, *clashes})


def _merge(store: Store, theirs: Entry | None, before: Entry | None, mine: Entry | None) -> tuple[Entry | None, bool]:
    if not theirs or not mine or LINK in (theirs.mode, mine.mode):
        return theirs, False
    mode = theirs.mode if before and before.mode == mine.mode else mine.mode
    if before and before.sha in (theirs.sha, mine.sha):
        return Entry(mode, mine.sha if before.sha == theirs.sha else theirs.sha), True
    with tempfile.TemporaryDirectory(prefix="jarvis-merge-") as scratch:
        paths = [Path(scratch, label) for label in LABELS]
        for path, entry in zip(paths, (theirs, before, mine), strict=True):
            path.write_bytes(store.content(entry))
        done = git.run("merge-file", "--stdout", *(word for label in LABELS for word in ("-L", label)), *paths)
    if not 0 <= done.returncode < 128:  # up to there it counts conflicts; a binary file is an error
        return theirs, False
    return Entry(mode, store.put(done.stdout)), not done.returncode


def diff(store: Store, changes: Changes) -> str:
    parts, size = [], 0
    for name, (before, after) in trees.files_of(changes).items():
        parts.append(f"diff --git a/{name} b/{name}\n")
        if size < MAX_DIFF:
            parts.append("".join(_file_diff(store, name, before, after)))
            size += len(parts[-1])
        else:
            parts.append("Left out, for room.\n")
    return "".join(parts) or "No file was changed."


def _file_diff(store: Store, name: str, before: Entry | None, after: Entry | None) -> Iterator[str]:
    if before and after:
        yield f"old mode {before.mode:o}\nnew mode {after.mode:o}\n" if before.mode != after.mode else ""
    else:
        yield from (f"{'new' if after else 'deleted'} file mode {one.mode:o}\n" for one in (before, after) if one)
    old, new = store.content(before), store.content(after)
    if b"\0" in old or b"\0" in new or max(len(old), len(new)) > MAX_DIFFED_BYTES:
        yield f"A binary or large file, of {len(old)} bytes before and {len(new)} after.\n"
        return
    names = f"a/{name}" if before else "/dev/null", f"b/{name}" if after else "/dev/null"
    for line in diffs.unified(_lines(old), _lines(new), *names):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _lines(content: bytes) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", content.decode(errors="replace"))
