"""What isolated work stands on, and the tree that results when tasks' work is laid on that, one after another."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from orchestration import queries
from orchestration.models import Task, Workspace
from orchestration.rules.plans import DIRECTORY, WORKTREE
from orchestration.rules.states import Status
from workspaces import repository, shared, three_way, trees
from workspaces.server_calls import server_call
from workspaces.trees import Changes, Store, Tree


class Base(NamedTuple):
    tree: str
    commit: str = ""
    branch: str = ""


class Clash(NamedTuple):
    """Why a task's work does not fit: the files, and the earlier tasks that changed them. If none did, the user has."""

    files: list[str]
    rivals: list[str]


@dataclass
class Sum:
    tree: Tree
    clashes: dict[str, Clash] = field(default_factory=dict)  # by the id of each task that was left out


def work_of(task: Task) -> Changes:
    workspace = Workspace.objects.filter(task=task).first() if task.isolation else None
    return Store(task.run_id).changes(workspace.start, workspace.end) if workspace else {}


def in_view(task: Task) -> list[Task]:
    """The tasks whose work this one sees: a verifier's are those of its plan, and any other's are upstream."""
    if task.kind != Task.Kind.VERIFY:
        return queries.upstream(task)
    assert task.round
    return [member for member in queries.members_in_order(task.round.plan_id) if member.status == Status.COMPLETED]


def total(task: Task, base: Base) -> Sum:
    store = Store(task.run_id)
    result, left_out = Sum(store.load(base.tree)), set[str]()
    touched: dict[str, set[str]] = {}
    for member in in_view(task):
        if left_out.intersection(member.depends_on):
            left_out.add(member.key)
        elif work := work_of(member):
            tree, files = three_way.replay(store, result.tree, work)
            if files:
                spellings = {*files, *(f"{name}/" for name in files)}
                result.clashes[member.key] = Clash(files, [key for key, names in touched.items() if names & spellings])
                left_out.add(member.key)
            else:
                result.tree = tree
            touched[member.key] = set(work)
    return result


def current(task: Task) -> Base:
    """As things stand now: the tree of the task's caller if that is isolated, or else the user's folder or HEAD."""
    outer = Workspace.objects.filter(task=task.parent_id).exclude(task__isolation="").first()
    if outer:
        return Base(outer.end, outer.commit, outer.branch)
    return Base(*read_base(task))


@server_call
def read_base(task: Task) -> Base:
    store, folder, others = Store(task.run_id), shared.source(task.run), in_view(task)
    # These are read from the disk even if git ignores them or has not been told of them.
    loose = shared.made_by(task.run, [other.id for other in others if not other.isolation])
    copies = [one for one in (*others, task) if DIRECTORY in (one.isolation, task.isolation)]
    loose.update(name for one in copies for name in trees.files_of(work_of(one)))
    if task.isolation != WORKTREE:
        return Base(store.save(folder.upload(store, folder.scan(ignoring=True, also=loose))))
    with repository.opened(folder) as repo:
        commit, found = repo.head(), folder.upload(store, folder.pick(loose))
        tree = trees.updated(repo.tree(store, commit), ((name, found.get(name)) for name in loose))
        return Base(store.save(tree), commit, repo.branch())


@server_call
def bundle(task: Task, commit: str, tree: str) -> str:
    """Store a git bundle whose HEAD is this tree, on the task's own branch."""
    store, name = Store(task.run_id), re.sub(r"[^\w-]+", "-", task.key)[:50]
    with repository.opened(shared.source(task.run)) as repo:
        return store.put(repo.bundle(store, commit, store.load(tree), f"jarvis/{task.run_id.hex[:8]}/{name}"))
