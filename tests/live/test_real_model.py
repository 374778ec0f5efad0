"""The product's main jobs on the real local model, with no key. They take minutes: `./test -m real_model -s`."""

import json
import shutil
import time
from pathlib import Path

import pytest

from tests.support.service import Service, until

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(3600)]

NOTES = Path(__file__).parents[2] / "examples/notes"


@pytest.fixture(scope="module")
def jarvis():
    with Service() as service:
        yield service


def ask(jarvis, text):
    output, errors = jarvis.spawn("ask", "--local", "--json", text).communicate()
    print(output)
    run = json.loads(output)
    assert run["status"] == "completed", errors
    return run


def test_a_reminder_is_set_and_fires(jarvis):
    run = ask(jarvis, "Remind me in 1 minute to stretch")

    assert [(action["tool"], action["ok"]) for action in run["actions"]] == [("create_reminder", True)]
    [notification] = until(lambda: jarvis.rows("/api/notifications"), seconds=90)
    assert "stretch" in notification["text"].lower()


def test_three_notes_go_through_plan_chord_verifier_and_synthesis(jarvis):
    shutil.copytree(NOTES, jarvis.folder, dirs_exist_ok=True)

    run = ask(jarvis, "Read flat.md, house.md and studio.md, compare them, and write summary.md")

    assert (run["execution_mode"], run["verification_status"]) == ("collaboration", "passed")
    read = {action["arguments"]["path"] for action in run["actions"] if action["tool"] == "read_file"}
    assert read >= {"flat.md", "house.md", "studio.md"}
    summary = (jarvis.folder / "summary.md").read_text().replace(",", "")
    assert all(rent in summary for rent in ("950", "1200", "700"))
    assert run["answer"]


@pytest.fixture(scope="module")
def companion():
    with Service(model="local", think_interval_seconds=5) as service:
        yield service


def test_a_preference_told_in_one_conversation_is_used_in_the_next(companion):
    ask(companion, "From now on, please always call me Captain.")
    print(until(lambda: companion.rows("/api/memories?layer=persona"), seconds=300))

    assert "Captain" in ask(companion, "What is the capital of Portugal?")["answer"]


def test_a_change_to_a_file_gives_a_discovery_about_its_content(companion):
    paper, results = companion.folder / "paper.tex", companion.folder / "results.csv"
    paper.write_text("\\section{Ablations}\nThe best accuracy is 81.2, with dropout 0.1.\n")
    (companion.folder / "README.md").write_text("# Tides\nA paper on tides. Section 5.3 reports the ablations.\n")
    results.write_text("run,dropout,accuracy\n1,0.1,81.2\n")
    companion.cli("watch", ".", input="y\n")
    time.sleep(8)  # the first look at a folder only takes stock

    results.write_text("run,dropout,accuracy\n1,0.1,81.2\n2,0.2,83.0\n3,0.3,86.9\n4,0.4,84.1\n")

    [discovery] = until(lambda: companion.rows("/api/discoveries"), seconds=600)
    print(discovery)
    assert "86.9" in discovery["content"] and "paper.tex" in discovery["content"] + discovery["suggested_action"]
    assert discovery["importance"] >= 3
