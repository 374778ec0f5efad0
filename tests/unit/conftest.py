import pytest

from tests.support.tool_context import call, fake_context
from tools.builtin import files


@pytest.fixture
def use(tmp_path, monkeypatch, configure):
    configure()
    monkeypatch.setattr(files, "record_change", lambda *_: None)
    monkeypatch.setattr(files.seen, "why_not", lambda *_: "")
    return lambda tool, **arguments: call(tool, fake_context(tmp_path / "project"), **arguments).value


@pytest.fixture
def folder(tmp_path, use):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"
