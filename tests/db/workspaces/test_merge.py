import os
import subprocess

import pytest
from django.db import transaction

from orchestration.actions import verdicts
from orchestration.models import Blob, Run
from tests.support.repositories import LINES, commit, git, repository
from tests.support.stage import task
from workspaces import disk, incoming, merge, outgoing, scratch, undo
from workspaces.repository import Repository

WORK = {"code": b"new", "added/file": b"added", "gone": None}


class Crash(BaseException):
    pass


@pytest.fixture
def finished(start, folder):
    """The verifier of one remote task's finished work, in a repository."""
    repository(folder, code=LINES, gone="x", other="x")

    def finish(kind="worktree", files=WORK):
        claim = start(task("a", isolation=kind))
        outgoing(held := claim("a"))
        incoming(held, files, set())
        verdicts.submit(held, "Done.", [])
        return claim("verify")

    return finish


def state(folder):
    files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts}
    return files, git(folder, "ls-files", "--stage"), git(folder, "rev-parse", "HEAD")


def caveat(verifier):
    return Run.objects.get(pk=verifier.run_id).caveat


def end(run):
    Run.objects.filter(pk=run.pk).update(status="completed", ended_at=run.created_at)
    return Run.objects.get(pk=run.pk)


IN_THE_WAY = {
    "modified": "echo mine > code",
    "deleted": "rm code",
    "staged only": "cp code old && echo mine > code && git add code && mv old code",
    "untracked": "mkdir added && echo mine > added/file",
    "ignored": "mkdir added && echo mine > added/file && echo added >> .git/info/exclude",
    "a file where a folder goes": "echo mine > added",
    "a folder where a file goes": "mkdir -p added/file && echo mine > added/file/x",
    "modified and to be deleted": "echo mine > gone",
}
BUSY = {
    "no longer where it was": "git switch -qc elsewhere",
    "under way": "git rev-parse HEAD > .git/MERGE_HEAD",
    "index.lock": "touch .git/index.lock",
}
OBSTACLES = [*(("uncommitted changes to", command) for command in IN_THE_WAY.values()), *BUSY.items()]


@pytest.mark.parametrize(("reason", "command"), OBSTACLES, ids=[*IN_THE_WAY, *BUSY])
def test_whatever_stands_in_the_way_is_untouched_and_the_work_is_on_a_branch(finished, folder, reason, command):
    verifier = finished()
    git(folder, "-c", f"alias.do=!{command}", "do")
    before = state(folder)
    assert merge.land(verifier) == {} and state(folder) == before
    [branch] = git(folder, "branch", "--list", "jarvis/*").split()
    assert reason in caveat(verifier) and branch in caveat(verifier)
    assert git(folder, "show", f"{branch}:code") == "new"


def test_uncommitted_changes_to_other_files_survive_a_merge_and_its_undo(finished, folder):
    verifier = finished()
    git(folder, "-c", "alias.do=!echo 1 > other && git add other && echo 2 > other && echo 3 > loose", "do")
    before = state(folder)
    merge.land(verifier)
    later = (folder / "other").stat().st_mtime + 5
    os.utime(folder / ".git/index", (later, later))  # git now trusts the file's times, which hide the second edit
    assert git(folder, "status", "--porcelain") == "MM other\n?? loose" and not caveat(verifier)
    assert git(folder, "show", "--format=", "--name-status") == "A\tadded/file\nM\tcode\nD\tgone"
    assert undo.undo(end(verifier.run)).kept == [] and state(folder) == before


@pytest.mark.parametrize(
    "making",
    [
        "git -C ../origin worktree add ../folder",
        "git clone --depth=1 file://$PWD/../origin .",
        "git clone ../origin . && git switch --detach",
        "git init --object-format=sha256 && touch a && git add a && git -c user.name=A -c user.email=a@b commit -m A",
    ],
    ids=["linked worktree", "shallow", "detached", "sha256"],
)
def test_work_is_merged_and_undone_in_any_kind_of_checkout(start, folder, making):
    (origin := folder.with_name("origin")).mkdir()
    repository(origin)
    commit(origin, other="x")
    subprocess.run(making, shell=True, cwd=folder, check=True, capture_output=True)
    before, claim = state(folder), start(task("a", isolation="worktree"))
    held = claim("a")
    assert outgoing(held).bundle
    incoming(held, {"code": b"new"}, set())
    verdicts.submit(held, "Done.", [])
    merge.land(claim("verify"))
    assert (git(folder, "show", "HEAD:code"), git(folder, "status", "--porcelain")) == ("new", "")
    assert undo.undo(end(held.run)).kept == [] and state(folder) == before


def test_undo_leaves_a_commit_that_has_others_on_top(finished, folder):
    verifier = finished()
    merge.land(verifier)
    head = commit(folder, other="later")
    assert "later work on top" in undo.undo(end(verifier.run)).kept[0]["reason"]
    assert git(folder, "rev-parse", "HEAD") == head and (folder / "code").read_text() == LINES


@pytest.mark.parametrize(
    ("kind", "owner_of_step", "name", "survived"),
    [
        *(("worktree", Repository, "update_ref", count) for count in (0, 1, 2)),
        ("worktree", Repository, "stage", 0),
        *((kind, disk, "put", 2) for kind in ("worktree", "directory")),
        *((kind, merge, "_finish", 0) for kind in ("worktree", "directory")),
    ],
)
def test_a_merge_that_is_cut_off_at_any_step_happens_once(
    finished, folder, monkeypatch, kind, owner_of_step, name, survived
):
    verifier, real, steps = finished(kind), getattr(owner_of_step, name), iter(range(survived))
    before = state(folder)

    def dying(*arguments, **options):
        if next(steps, None) is None:
            raise Crash
        return real(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(owner_of_step, name, dying)
        merge.land(verifier)
    assert merge.land(verifier) == merge.land(verifier) == {}
    assert [(call.tool, call.ok) for call in verifier.parent.calls.filter(kind="action")] == [("merge", True)]
    assert [(folder / name).read_bytes() if (folder / name).exists() else None for name in WORK] == [*WORK.values()]
    if kind == "worktree":
        assert (git(folder, "rev-list", "--count", "--all"), git(folder, "status", "--porcelain")) == ("2", "")
    assert undo.undo(end(verifier.run)).kept == [] and state(folder) == before


def test_a_directorys_work_is_merged_with_the_users_newer_edit_or_not_at_all(finished, folder):
    verifier = finished("directory", {"code": LINES.replace("line 1", "task").encode(), "new": b"x"})
    (folder / "code").write_text(LINES.replace("line 1", "user"))
    assert merge.land(verifier) == {"a": (["code"], [])} and not (folder / "new").exists()
    (folder / "code").write_text(LINES.replace("line 9", "user"))
    assert merge.land(verifier) == {}
    assert (folder / "code").read_text() == LINES.replace("line 1", "task").replace("line 9", "user")


@pytest.mark.parametrize(("trait", "commits"), [("plain", "3"), ("shallow", "1"), ("credential", "1")])
def test_a_bundle_stands_alone_and_its_head_has_the_upstream_work(start, folder, trait, commits):
    repository(folder)
    head = commit(folder, **{".env" if trait == "credential" else "notes": "x"})
    if trait == "shallow":
        git(folder, "clone", "--depth=1", folder.as_uri(), "../shallow")
        (folder / ".git").rename(folder.with_name("old"))
        (folder.with_name("shallow") / ".git").rename(folder / ".git")
    claim = start(task("a", isolation="worktree"), task("b", needs="a"))
    incoming(first := claim("a"), {'新 "file"\n': b"made"}, set())
    verdicts.submit(first, "Done.", [])
    folder.with_name("bundle").write_bytes(outgoing(claim("b")).bundle)
    git(folder.parent, "clone", "bundle", "clone")
    clone = folder.with_name("clone")
    assert (clone / '新 "file"\n').read_text() == "made" and (clone / "code").exists() and not (clone / ".env").exists()
    assert git(clone, "rev-list", "--count", "HEAD") == commits and git(folder, "rev-parse", "HEAD") == head


def test_stored_files_go_when_their_run_has_ended(finished, monkeypatch):
    verifier = finished()
    monkeypatch.setattr(scratch, "SEARCH_SECONDS", -1)
    monkeypatch.setattr(scratch, "_next_search", 0)
    scratch.tidy()
    assert Blob.objects.exists()
    end(verifier.run)
    scratch.tidy()
    assert not Blob.objects.exists()


def test_an_acceptance_that_was_rolled_back_still_waits_for_its_merge(finished):
    verifier = finished()
    with pytest.raises(Crash), transaction.atomic():
        verdicts.accept(verifier, "Good.", "model")
        raise Crash

    verdicts.accept(verifier, "Good.", "model")

    assert (verifier.status, Run.objects.get().verification_status) == ("pending", "pending")
