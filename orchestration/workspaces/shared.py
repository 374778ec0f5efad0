"""The run's real folder, which is the one truth for all the tasks that share it."""

from collections.abc import Iterable
from hashlib import file_digest, sha256
from itertools import islice
from pathlib import Path
from uuid import UUID

from orchestration.actions.change import holding
from orchestration.models import FileChange, Run, Task, ToolCall
from orchestration.rows import insert
from orchestration.workspaces import disk, trees
from orchestration.workspaces.errands import errand
from orchestration.workspaces.scanning import Source
from orchestration.workspaces.trees import Changes, Entry, Store

MAX_SEARCHED = 10 * trees.MAX_FILES


def source(run: Run) -> Source:
    return Source(Path(run.folder))


@errand
def survey(task: Task, under: str) -> tuple[str, str]:
    """Store a part of the folder as it is now. Returns the tree, and the part: all, if a link may lead out of it."""
    folder, store = source(task.run), Store(task.run_id)
    if under and (folder.root / under).resolve() != folder.root / under:
        under = ""
    return store.save(folder.upload(store, folder.scan(under))), under


@errand
def receive(task: Task, call_id: str, before: str, after: str) -> list[str]:
    """Repeat in the folder what a call did in a mirror. Returns the names that were left alone."""
    return apply(task, task.calls.get(pk=call_id), Store(task.run_id).changes(before, after))


@errand
def digests(task: Task, names: list[str]) -> list[str | None]:
    return [digest(Path(task.run.folder, name)) for name in names]


def digest(path: Path) -> str | None:
    """The SHA-256 of a regular file, or None if there is none."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def record_change(call: ToolCall, path: Path, before: bytes | None, after: bytes) -> None:
    with holding(call.task):
        insert([FileChange(call=call, path=str(path), before=before, after_sha256=sha256(after).hexdigest())])


def in_the_way(folder: Source, changes: Changes) -> list[str]:
    """The changes that would go over something that they did not start from."""

    def blocked(name: str, before: Entry | None, after: Entry | None) -> bool:
        path = folder.root / name
        if not folder.carries(name) or disk.read(path)[0] not in (before, after):
            return True
        above = (parent.removesuffix("/") for parent in trees.parents(name))
        if after and any(parent not in changes and disk.read(folder.root / parent)[0] for parent in above):
            return True
        inside = path.rglob("*") if after and path.is_dir() and not path.is_symlink() else ()
        return any(str(one.relative_to(folder.root)) + "/" * one.is_dir() not in changes for one in inside)

    return [name for name, (before, after) in trees.files_of(changes).items() if blocked(name, before, after)]


def in_order(changes: Changes) -> list[str]:
    """Removals first and from the inside out, so that a file can take a folder's place."""
    gone = sorted((name for name, (_, after) in changes.items() if not after), reverse=True)
    return gone + sorted(changes.keys() - gone)


def apply(holder: Task, call: ToolCall, changes: Changes) -> list[str]:
    """Make each change unless the file has changed meanwhile, keeping what undo needs. Returns those not made."""
    folder, store, left = source(holder.run), Store(holder.run_id), []
    for name in in_order(changes):
        try:
            with disk.lock(folder.root / name):
                made = folder.carries(name) and _make(holder, call, folder.root, name, *changes[name], store)
        except OSError:
            made = False
        left += [] if made else [name]
    return left


def _make(
    holder: Task, call: ToolCall, root: Path, name: str, before: Entry | None, after: Entry | None, store: Store
) -> bool:
    content = store.content(after)
    if not name.endswith("/"):
        now, old = disk.read(root / name)
        if now == after or now != before:
            return now == after
        edit = FileChange(call=call, path=str(root / name), after_sha256=after.sha if after else "")
        edit.before, edit.before_mode = (old, now.mode) if now else (None, None)
        with holding(holder):
            insert([edit])
        if disk.read(root / name)[0] != before:  # the database may have kept us waiting, and an editor takes no lock
            return False
    disk.put(root, name, after, content)
    return True


def made_by(run: Run, tasks: Iterable[UUID]) -> set[str]:
    """The names of what these tasks, and those that they put to work, wrote in the folder."""
    makers, folder = set(tasks), source(run)
    if not makers:
        return set()
    for key, parent in run.tasks.order_by("created_at").values_list("id", "parent_id"):
        makers |= {key} if parent in makers else set()
    calls = run.calls.filter(task__in=makers, started_at__isnull=False)
    paths = FileChange.objects.filter(call__in=calls).values_list("path", flat=True)
    names = {str(Path(path).relative_to(folder.root)) for path in paths}
    calls = calls.filter(task__isolation="", ended_at__isnull=False)
    names |= {changed["file"] for changed in calls.values_list("changed", flat=True) if "file" in changed}
    # Nothing watches a command on the server, so its files are known by their times.
    commands = calls.filter(tool="run_command").values_list("started_at", "ended_at")
    if spans := [(start.timestamp(), end.timestamp()) for start, end in commands if start and end]:
        walk = islice(folder.walk(), MAX_SEARCHED)
        names |= {name for name, found in walk if any(start <= found.st_ctime <= end for start, end in spans)}
    return {name for name in names if folder.carries(name) and not name.endswith("/")}
