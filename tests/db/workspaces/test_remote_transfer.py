import os

import pytest
from django.db import transaction

from jarvis_project.errors import Refused
from orchestration.actions import steering, verdicts
from orchestration.actions.change import LeaseLost
from tests.support.stage import task
from workspaces import incoming, outgoing, trees, undo


def test_a_remote_task_is_given_what_was_made_upstream_and_nothing_else(start, folder):
    (folder / "private.txt").write_text("mine")
    claim = start(task("a"), task("other"), task("b", needs="a"))
    incoming(claim("other"), {"other.txt": b"x"}, set())
    first = claim("a")
    assert outgoing(first).files == {}
    for _ in range(2):
        incoming(first, {"bin/go": b"\0\xff"}, {"bin/go"})
    assert [(call.tool, call.changed["file"]) for call in first.calls.all()] == [("write_file", "bin/go")]
    assert os.access(folder / "bin/go", os.X_OK)
    verdicts.submit(first, "Done.", [])
    transfer = outgoing(second := claim("b"))
    assert (transfer.files, transfer.executable, transfer.bundle) == ({"bin/go": b"\0\xff"}, {"bin/go"}, None)
    incoming(second, {"bin/go": None, "private.txt": None}, set())
    assert not (folder / "bin/go").exists() and (folder / "private.txt").exists()


def test_an_upload_can_be_undone_and_a_stale_one_is_refused(start, folder):
    (folder / "a.txt").write_text("old")
    held = start(task("a"))("a")
    incoming(held, {"a.txt": b"new"}, {"a.txt"})
    assert (folder / "a.txt").read_text() == "new"
    steering.cancel(held.run)
    with pytest.raises(LeaseLost), transaction.atomic():
        incoming(held, {"b.txt": b"late"}, set())
    held.run.refresh_from_db()
    assert undo.undo(held.run).restored == [str(folder / "a.txt")]
    assert (folder / "a.txt").read_text() == "old" and not os.access(folder / "a.txt", os.X_OK)


def test_an_upload_never_goes_over_a_newer_edit(start, folder):
    held = start(task("a"))("a")
    incoming(held, {"a.txt": b"first"}, set())
    outgoing(held)
    (folder / "a.txt").write_text("the user's")
    with pytest.raises(Refused, match=r"a\.txt changed in the folder"):
        incoming(held, {"0.txt": b"new", "a.txt": b"second"}, set())
    assert (folder / "a.txt").read_text() == "the user's" and not (folder / "0.txt").exists()


BAD = ["../x", "/x", "a/../../x", "", "a/", ".git/config", "a/.GIT/x", ".env", ".bashrc", "a\0", "x" * 300, "out/x"]


@pytest.mark.parametrize("name", [*BAD, "fine/x"])
def test_an_upload_with_a_bad_path_is_refused_whole(start, folder, name):
    (folder / "out").symlink_to(folder.parent)
    with pytest.raises(Refused):
        incoming(start(task("a"))("a"), {"fine": b"x", name: b"x"}, set())
    assert sorted(path.name for path in folder.parent.rglob("*")) == ["folder", "out"]


def test_too_much_data_is_refused(start, monkeypatch):
    monkeypatch.setattr(trees, "MAX_BYTES", 10)
    with pytest.raises(Refused, match="too much"):
        incoming(start(task("a"))("a"), {"a": b"x" * 6, "b": b"x" * 6}, set())
