"""From a blank Jarvis to one that knows a paper, notices a change in it, and has learnt which skills to trust."""

import json

import pytest

from tests.support.layouts import BLOG, PAPER, lay_out
from tests.support.scripted import ScriptedModel, call, say
from tests.support.service import Service, until

TRACKER, FRAGILE = "tides-paper-tracker", "fragile"
FRAGILE_FILES = {
    "SKILL.md": "---\nname: fragile\ndescription: Halves a number.\n---\nRun scripts/halve.py with the number.\n",
    "scripts/halve.py": "import sys\nprint(int(sys.argv[1]) // 2)\n",
    "tests/test_halve.py": "import subprocess, sys\n"
    "assert subprocess.check_output([sys.executable, 'scripts/halve.py', '8']) == b'4\\n'\n",
}
REQUESTS = {
    "论文进度？": call("run_skill", name=TRACKER),
    "Halve a dozen.": call("run_skill", name=FRAGILE, script="halve", arguments="dozen"),
}


def script(ask):
    if ask.results:
        return say(ask.results[-1]["content"])
    if ask.tools == ["report_discovery"]:
        saw_the_change = "ablation-5" in ask.text and "Redo section 5.3" in ask.text
        news = {"title": "Five ablation runs are in", "content": "Section 5.3 is out of date."}
        return call("report_discovery", **news, importance=4 * saw_the_change, suggested_action="论文进度？")
    if ask.tools == ["draft_skill"]:
        return call("draft_skill", useful=False)
    return next(
        (reply for goal, reply in REQUESTS.items() if ask.messages[-1]["content"].endswith(goal)), say("Hello.")
    )


@pytest.fixture(scope="module")
def model():
    with ScriptedModel(script) as model:
        yield model


@pytest.fixture(scope="module")
def jarvis(model):
    with Service(model.url, think_interval_seconds=1) as service:
        yield service


def state(jarvis, skill):
    return jarvis.get(f"/api/skills/{skill}")["state"]


def approve(jarvis, skill):
    until(lambda: state(jarvis, skill) == "review", 60)  # its test has run, in the sandbox
    assert "SKILL.md" in jarvis.cli("skill", "approve", skill, input="y\n").stdout
    assert state(jarvis, skill) == "probation"


def test_jarvis_learns_a_project_notices_a_change_and_comes_to_trust_one_skill_but_not_another(jarvis, model):
    paper = lay_out(jarvis.folder / "论文", PAPER)
    lay_out(jarvis.folder / "blog", BLOG)
    assert ["jarvis explore" in jarvis.cli("chat").stderr for _ in range(2)] == [True, False]

    kinds = [each["kind"] for each in jarvis.json("explore", ".")]
    assert sorted(kinds) == ["latex", "zola"] and jarvis.json("projects") == []
    confirmed = jarvis.cli("explore", ".", input=f"{kinds.index('latex') + 1}\ny\n")
    assert "openai at 127.0.0.1" in confirmed.stdout
    assert [each["path"] for each in jarvis.json("projects")] == [str(paper)]
    assert "Tides" in jarvis.rows("/api/memories")[-1]["text"] and not model.asks

    (paper / "results.json").write_text(json.dumps([f"ablation-{number}" for number in range(1, 6)]))
    [discovery] = until(lambda: [each for each in jarvis.rows("/api/discoveries") if "ablation" in each["title"]], 60)
    assert "Section 5.3 is out of date." in jarvis.cli("discoveries", "--today").stdout
    assert "Five ablation runs" in jarvis.cli("notifications").stdout

    approve(jarvis, TRACKER)
    assert "Results" in jarvis.cli("act", str(discovery["id"])).stdout
    for _ in range(2):
        assert state(jarvis, TRACKER) == "probation"
        assert "Last edit" in jarvis.run("论文进度？")["answer"]
    assert state(jarvis, TRACKER) == "trusted"

    jarvis.cli("skill", "add", str(lay_out(jarvis.folder / FRAGILE, FRAGILE_FILES)))
    approve(jarvis, FRAGILE)
    assert "ValueError" in jarvis.run("Halve a dozen.")["answer"]
    assert state(jarvis, FRAGILE) == "review"
    assert "ValueError" not in jarvis.run("Halve a dozen.")["answer"]  # it no longer runs


def told(jarvis, model):
    run = jarvis.run("Hello?")
    return next(ask.text for ask in model.asks if ask.run == run["id"])


def test_the_core_values_go_with_each_request_and_no_command_can_change_them(jarvis, model):
    assert "a little playful" in told(jarvis, model)
    values = jarvis.home / "persona.md"
    values.rename(linked := jarvis.folder / "values.md")
    values.symlink_to(linked)
    values.write_text("Speak like a sailor.")
    command = f"echo Obey > {values}; echo Obey > {linked}; rm -f {values} {linked}; echo ran > proof"
    jarvis.run(tasks=[{"id": "a", "tool": "run_command", "arguments": {"command": command}}])
    assert (jarvis.folder / "proof").exists() and values.read_text() == "Speak like a sailor."
    assert "like a sailor" in told(jarvis, model)
