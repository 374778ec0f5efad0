"""Keeping what a run overwrote, and putting it back."""

import shutil
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from hashlib import file_digest, sha256
from pathlib import Path

from orchestration.actions.change import holding, insert
from orchestration.models import FileChange, Run, ToolCall
from orchestration.rules.errors import Conflict


@dataclass
class Undone:
    restored: list[str] = field(default_factory=list)
    kept: list[dict[str, str]] = field(default_factory=list)


def digest(path: Path) -> str | None:
    """The SHA-256 of a regular file, or None if there is none."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def record_change(call: ToolCall, path: Path, before: bytes | None, after: bytes) -> None:
    with holding(call.task):
        insert([FileChange(call=call, path=str(path), before=before, after_sha256=sha256(after).hexdigest())])


def undo(run: Run) -> Undone:
    if not run.ended:
        raise Conflict("The run has not ended. Wait for it, or cancel it, and then undo.")
    history = defaultdict(list)
    for edit in FileChange.objects.filter(call__run=run, undone=False).defer("before").order_by("-id"):
        history[edit.path].append(edit)
    undone = Undone()
    for path, edits in history.items():
        try:
            reason = _rewind(Path(path), edits)
        except OSError as error:
            reason = error.strerror or str(error)
        if reason:
            undone.kept.append({"path": path, "reason": reason})
        else:
            undone.restored.append(path)
    for call in run.calls.filter(tool="run_command", kind=ToolCall.Kind.ACTION, started_at__isnull=False):
        undone.kept.append({"path": run.folder, "reason": f"a command cannot be undone: {call.arguments['command']}"})
    return undone


def _rewind(path: Path, edits: list[FileChange]) -> str:
    """Take back the edits, newest first, for as long as the file is as the run left it. Says why it stopped."""
    for edit in edits:
        before = None if edit.before is None else bytes(edit.before)
        now = digest(path)
        if path.resolve() == path and now == edit.after_sha256:
            _put(path, before)
        elif now != (None if before is None else sha256(before).hexdigest()):
            return "it was changed after the run wrote it"
        FileChange.objects.filter(pk=edit.pk).update(undone=True)
    return ""


def _put(path: Path, content: bytes | None) -> None:
    if content is None:
        return path.unlink()
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(content)
    shutil.copymode(path, draft.name)
    Path(draft.name).replace(path)
    return None
