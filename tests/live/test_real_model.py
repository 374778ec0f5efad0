"""The product's main jobs on the real local model, with no key. They take minutes: `./test -m real_model -s`."""

import json
import shutil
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
