import os
from datetime import UTC, date, datetime

import pytest

from assistant.projects import explorer, fingerprints
from interfaces.cli import selection
from interfaces.cli.output import Failure
from jarvis_project.errors import Refused
from tests.support.layouts import BLOG, PAPER, lay_out

TODAY = date(2031, 1, 10)
NODE = {"package.json": '{"name": "shop", "scripts": {"test": "jest"}}', "src/index.js": ""}
PYTHON = {"pyproject.toml": '[project]\nname = "tides"\n', "src/tides/__init__.py": ""}
RUST = {"Cargo.toml": '[package]\nname = "crab"\n', "src/main.rs": ""}
NEEDS_MCP = {"pyproject.toml": '[project]\nname = "weather"\ndependencies = [\n  "mcp[cli]>=1.2",\n]\n'}
LAYOUTS = [
    ("latex", "Tides", PAPER),
    ("latex", "潮汐", {"论文.tex": "\\documentclass{ctexart}\r\n\\title{潮汐}\r\n% 这是我的毕业论文".encode("gbk")}),
    ("latex", "it", {"paper.tex": "\\documentclass{article}", "plot.py": "", "requirements.txt": "numpy"}),
    ("zola", "Slow Notes", BLOG | {"themes/plain/config.toml": BLOG["config.toml"], "themes/plain/content/a.md": ""}),
    ("hugo", "Walks", NODE | {"hugo.toml": "title = 'Walks'", "go.mod": "", "content/a.md": "", "themes/a/go.mod": ""}),
    ("hugo", "it", {"config.toml": 'baseURL = "/"', "content/a.md": "", "layouts/a.html": ""}),
    ("hugo", "it", {"config/_default/hugo.yaml": "", "content/a.md": ""}),
    ("jekyll", "Days", NODE | {"_config.yml": "title: Days # mine", "_posts/2024-01-02-a.md": "", "Gemfile": "jekyll"}),
    ("mcp-server", "weather", NEEDS_MCP | {"src/weather/server.py": "from mcp.server.fastmcp import FastMCP"}),
    ("mcp-server", "notes", {"package.json": '{"name": "notes", "dependencies": {"@modelcontextprotocol/sdk": "1"}}'}),
    ("mcp-server", "it", {"server.py": "from fastmcp import FastMCP"}),
    ("vscode-extension", "Tidy", {"package.json": '{"displayName": "Tidy", "engines": {\n"vscode": "^1.80"}}'}),
    ("obsidian", "it", {".obsidian/plugins/a/package.json": "{}", "日记.md": ""}),
    ("python", "tides", PYTHON | {"docs/requirements.txt": "sphinx", "docs/conf.py": "", "package.json": "{}"}),
    ("python", "weather", NEEDS_MCP | {"chat.py": "from mcp import ClientSession"}),
    ("python", "tides", PYTHON | {"manual.tex": "\\documentclass{article}"}),
    ("python", "a", {"pyproject.toml": 'name = "a"\ndependencies = ["litellm", "mcp"]', "cli/setup.py": "import os"}),
    ("python", "it", {"requirements.txt": "mcpi==1.2\nflask", "app.py": ""}),
    ("node", "shop", NODE | {"_config.yml": "theme: a", "config.toml": "base_url = 'x'"}),
    ("node", "a", {"package.json": '{"name": "a", "engines": {"node": "20"}, "dependencies": {"vscode": "1"}}'}),
    ("node", "it", {"package.json": "{not json"}),
    ("rust", "crab", RUST | {"target/package/crab/Cargo.toml": ""}),
    ("go", "it", {"go.mod": "module example.org/it", "main.go": "", "vendor/example.org/b/go.mod": ""}),
]


def found(top, files=None):
    return explorer.explore(str(lay_out(top, files or {})), TODAY)


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def kinds(top, files=None):
    return {os.path.relpath(each.path, top): each.kind for each in found(top, files)}


def noted(top, files):
    return found(top, RUST | files)[0]


@pytest.mark.parametrize(("kind", "name", "files"), LAYOUTS)
def test_a_layout_is_one_project_of_its_kind(tmp_path, kind, name, files):
    [project] = found(tmp_path, under("it", files))
    assert (project.kind, project.name, project.path) == (kind, name, str(tmp_path / "it"))
    assert 0.5 <= project.confidence < 1


def test_every_kind_has_a_layout():
    assert {kind for kind, _, _ in LAYOUTS} == fingerprints.kinds().keys()


def test_more_signs_give_more_confidence_and_come_first(tmp_path):
    full, bare = found(tmp_path, {"a/main.tex": PAPER["main.tex"]} | under("b", PAPER))
    assert full.path.endswith("b") and full.confidence > bare.confidence


@pytest.mark.parametrize(
    "files",
    [
        {"config.toml": "port = 1", "content/a.md": ""},
        {"_config.yml": ""},
        {"chapter.tex": "% \\documentclass{article}\n\\section{A}"},
        {"README.md": "# Holiday", "script.py": ""},
        {"requirements.txt": "Buy a tent"},
        *(under(folder, NODE) for folder in ("node_modules/a", ".venv/lib/a", ".cache/a", "go/pkg/mod/a")),
        {"env311/pyvenv.cfg": ""} | under("env311/lib/a", PYTHON),
    ],
)
def test_near_misses_and_installed_software_are_not_projects(tmp_path, files):
    assert found(tmp_path, files) == []


def test_a_monorepo_is_one_project_beside_what_is_of_another_kind(tmp_path):
    files = {"package.json": '{"workspaces": ["packages/*"]}'} | under("packages/a", NODE) | under("packages/b", NODE)
    assert kinds(tmp_path, files | under("paper", PAPER)) == {".": "node", "paper": "latex"}


def test_a_stray_manifest_hides_nothing_below_it(tmp_path):
    assert kinds(tmp_path, {"package.json": "{}"} | under("代码/商店", NODE)) == {".": "node", "代码/商店": "node"}


def test_links_pipes_and_what_cannot_be_read_or_named_are_passed_over(tmp_path, monkeypatch):
    top = lay_out(tmp_path / "top", under("a", RUST) | under("locked", RUST) | under(os.fsdecode(b"\xff"), RUST))
    lay_out(tmp_path / "outside", NODE | {"secret": "# Private words"})
    for name, target in {
        "loop": "..",
        "self": "self",
        "out": "../../outside",
        "README.md": "../../outside/secret",
    }.items():
        (top / "a" / name).symlink_to(target)
    os.mkfifo(top / "a/AGENTS.md")
    scandir = os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: scandir(path if "/locked" not in path else f"{path}/Cargo.toml"))
    assert [each.name for each in found(top)] == ["crab"]


def test_the_jarvis_home_is_not_explored(tmp_path, configure):
    assert found(tmp_path, under("home/workspaces/1/a", RUST)) == []
    with pytest.raises(Refused, match="own state"):
        found(tmp_path / "home")


@pytest.mark.parametrize(
    "path", ["relative", "/no/such/folder", __file__, "/a\0b", "~nobody-at-all/a", "/" + "a" * 5000]
)
def test_what_is_no_folder_is_refused(path):
    with pytest.raises(Refused, match="Give"):
        explorer.explore(path, TODAY)


def test_notes_are_gathered_from_all_three_files(tmp_path):
    readme = "# [![CI](a.svg)](b) **Crab**\n\nA tool.\n\n```\n- [ ] An example\n```\n## Features\n- Fast\n"
    claude = "# CLAUDE.md\n## Current status\nParser works.\n## Next steps\n1. Add a `lexer`\n2. ~~Old~~\n- [x] Done\n"
    project = noted(tmp_path, {"readme.md": readme, "CLAUDE.md": claude, "AGENTS.md": "TODO: ship\n- [ ] ship"})
    assert (project.name, project.state, project.open_items) == ("Crab", "Parser works.", ["Add a lexer", "ship"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_notes_are_read_however_they_were_saved(tmp_path, encoding, newline):
    text = "潮汐研究\n====\n状态：初稿完成\n## 待办\n- 补充消融实验\n\n## 其他\n截止日期：2031年3月15日\n"
    project = noted(tmp_path, {"README.md": text.replace("\n", newline).encode(encoding)})
    assert (project.name, project.state, project.open_items) == ("潮汐研究", "初稿完成", ["补充消融实验"])
    assert project.deadline == date(2031, 3, 15)


@pytest.mark.parametrize(
    ("text", "deadline"),
    [
        ("Deadline: 2031-03-15", "2031-03-15"),
        ("Started 2030-06-01; camera-ready due March 15th, 2031.", "2031-03-15"),
        ("## Deadlines\n- Abstract: 2 Jan 2031\n- Paper: 9 Feb. 2031\n- Final: 1 May 2031", "2031-02-09"),
        ("- [ ] Submit by Feb 3", "2031-02-03"),
        ("3月15日截稿", "2031-03-15"),
        ("Deadline 2030-12-01", "2030-12-01"),
        ("- [x] Abstract due 2031-02-01", None),
        ("Moved on 2031-02-01 due to rain", None),
        ("Deadline: 2031-02-30, or 3/4/2031", None),
    ],
)
def test_the_next_deadline_is_kept(tmp_path, text, deadline):
    written = datetime(2030, 12, 20, tzinfo=UTC).timestamp()
    os.utime(lay_out(tmp_path, {"README.md": text}) / "README.md", (written, written))
    assert noted(tmp_path, {}).deadline == (deadline and date.fromisoformat(deadline))


@pytest.mark.parametrize(
    "typed", ["1,2", "1 2", "1，2", " 1, 2. ", "1-2", "１、２", "1 and 2", "2–1", "1,2,1,", "1到2"]
)
def test_a_choice_is_taken_as_typed(typed):
    assert selection.chosen(typed, 3) == [0, 1]


def test_all_and_none_can_be_chosen():
    assert [selection.chosen(typed, 2) for typed in ("all", "ALL", "全部", "", "none")] == [[0, 1]] * 3 + [[]] * 2


@pytest.mark.parametrize("typed", ["4", "0,1", "1-999999999", "one", "-1", "1.5"])
def test_a_wrong_choice_says_what_to_type(typed):
    with pytest.raises(Failure, match="from 1 to 3"):
        selection.chosen(typed, 3)
