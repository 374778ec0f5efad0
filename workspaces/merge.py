"""Merging a plan's accepted work into its caller's tree, the user's folder or the user's repository.

What is to be merged is stored first, in the receipt. Every step after that can be repeated, so it happens once.
"""

from jarvis_project.errors import Conflict
from orchestration.actions import calls
from orchestration.actions.change import change, holding
from orchestration.models import Task, ToolCall, Workspace
from orchestration.rules.plans import WORKTREE
from orchestration.store.rows import insert
from texts.display import clip, some
from workspaces import bases, disk, isolation, repository, shared, trees
from workspaces.bases import Base, Clash
from workspaces.git import GitError
from workspaces.repository import Repository
from workspaces.server_calls import server_call
from workspaces.trees import Changes, Store

MERGE = "merge"  # the tool of its receipt


@server_call
def land(verifier: Task) -> dict[str, Clash]:
    """Merge everything, or else nothing and return what does not fit."""
    assert verifier.parent and verifier.round_id
    key = f"{MERGE}:{verifier.round_id.hex}"
    with disk.lock(shared.source(verifier.run).root, MERGE):
        receipt = verifier.parent.calls.filter(key=key).first()
        if not receipt:
            base = bases.current(verifier)
            merged = bases.total(verifier, base)
            changes = trees.changes(Store(verifier.run_id).load(base.tree), merged.tree)
            if merged.clashes or not changes:
                return merged.clashes
            receipt = _resolve(verifier, key, base, changes)
        if not receipt.done:
            (_into_repository if "commit" in receipt.changed else _into_folder)(verifier, receipt)
    return {}


def _resolve(verifier: Task, key: str, base: Base, changes: Changes) -> ToolCall:
    """Store what is to be done. If it is only to a caller's tree, that is a row, and is done at once."""
    caller, store = verifier.parent, Store(verifier.run_id)
    assert caller
    members = [member for member in bases.in_view(verifier) if member.isolation]
    receipt = ToolCall(run_id=caller.run_id, task=caller, key=key, tool=MERGE, status=ToolCall.Status.STARTED)
    receipt.arguments = {"tasks": [member.key for member in members]}
    before = store.load(base.tree)
    if verifier.isolation == WORKTREE and not caller.isolation and trees.files_of(changes):
        with repository.opened(shared.source(verifier.run)) as repo:
            before = repo.tree(store, base.commit)
            commit = repo.commit(store, base.commit, changes, _message(verifier, members))
        branches = Workspace.objects.filter(task__in=members, task__isolation=WORKTREE).order_by("started_at")
        receipt.changed = {"parent": base.commit, "commit": commit, "branch": branches[0].branch}
    elif not caller.isolation and (names := shared.in_the_way(shared.source(verifier.run), changes)):
        raise Conflict(f"Nothing was merged, because {some(names)} cannot be replaced in the folder.")
    after = trees.updated(before, ((name, entry) for name, (_, entry) in changes.items()))
    receipt.changed |= {"before": store.save(before), "after": store.save(after)}
    with holding(verifier) as c:
        receipt.started_at = c.now
        insert([receipt])
        if caller.isolation:
            isolation.amend(verifier, caller, changes)
            _finish(receipt, f"Merged into the tree of task {caller.key}: {_names(changes)}.")
    return receipt


def _message(verifier: Task, members: list[Task]) -> str:
    subject = clip(verifier.run.goal.partition("\n")[0], 200)
    tasks = (f"- {member.key}: {' '.join(member.summary.split())[:200]}" for member in members if not member.tool_step)
    return "\n".join([subject, "", *tasks, f"Jarvis-Run: {verifier.run_id}"])


def _planned(receipt: ToolCall) -> Changes:
    return Store(receipt.run_id).changes(receipt.changed["before"], receipt.changed["after"])


def _into_folder(verifier: Task, receipt: ToolCall) -> None:
    changes = _planned(receipt)
    _finish_delivery(receipt, f"Merged into the folder: {_names(changes)}.", shared.apply(verifier, receipt, changes))


def _into_repository(verifier: Task, receipt: ToolCall) -> None:
    commit, changes, left = receipt.changed["commit"], _planned(receipt), []
    spare = f"jarvis/{receipt.run_id.hex[:8]}-{receipt.id.hex[:4]}"
    with repository.opened(shared.source(verifier.run)) as repo:
        if not repo.has_merged(commit):
            repo.update_ref(f"refs/heads/{spare}", commit)
            try:
                left = _fast_forward(verifier, receipt, repo, changes)
            except (Conflict, GitError) as error:
                advice = f"It is on the branch {spare}: when you are ready, run `git merge {spare}`."
                return _finish(receipt, f"The work was accepted but not merged. {error} {advice}", ok=False)
        repo.update_ref("-d", f"refs/heads/{spare}")
    said = f"Merged into {receipt.changed['branch']} as commit {commit[:12]}: {_names(changes)}."
    return _finish_delivery(receipt, said, left)


def _fast_forward(verifier: Task, receipt: ToolCall, repo: Repository, changes: Changes) -> list[str]:
    parent, commit, branch = (receipt.changed[key] for key in ("parent", "commit", "branch"))
    if repo.is_busy():
        raise Conflict("A merge, a rebase or the like is under way in the repository.")
    if (repo.branch(), repo.head()) != (branch, parent):
        raise Conflict(f"The repository is no longer where it was, on {branch}.")
    names = sorted({*repo.staged(parent, commit), *shared.in_the_way(repo.folder, changes)})
    if names:
        raise Conflict(f"Your uncommitted changes to {some(names)} are in the way, and were not touched.")
    delivery = shared.Delivery(verifier, receipt, changes)
    repo.stage(parent, commit)
    left = delivery.make()
    repo.update_ref("HEAD", commit, parent)
    return left


def _names(changes: Changes) -> str:
    return some(list(trees.files_of(changes) or changes), 30)


def _finish_delivery(receipt: ToolCall, said: str, left: list[str]) -> None:
    exception = f" But {some(left)} changed meanwhile or could not be written, and stayed as it was." if left else ""
    _finish(receipt, said + exception, ok=not left)


def _finish(receipt: ToolCall, said: str, *, ok: bool = True) -> None:
    """Close the receipt without a lease: what was done is true even if the run has been cancelled since."""
    with change(receipt.run_id) as c:
        calls.close(c, receipt.task, receipt, ok, said)
        if not ok:
            c.run.caveat = f"{c.run.caveat}\n{said}".strip()
