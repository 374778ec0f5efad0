"""Skills that a background run drafts."""

from datetime import timedelta

import pytest
from django.utils import timezone

from assistant.models.skills import Skill
from assistant.skills import folder, periodic
from orchestration.actions import background_runs, runs
from orchestration.models import Run
from tests.support.scripted import call

DRAFT = {"useful": True, "name": "Weekly Report", "description": "Use for: reports", "instructions": "1. Write."}


def asked(user, *goals, **fields):
    made = [runs.submit(user, goal).pk for goal in goals]
    Run.objects.filter(pk__in=made).update(status="completed", **fields)


def later(user):
    """The background run that starts once the user has been idle for a while, if any."""
    Run.objects.update(created_at=timezone.now() - timedelta(hours=1))
    periodic.run()
    return background_runs.of(user).filter(status="queued").first()


@pytest.mark.parametrize("goal", ["Write the report for week {}", "帮我写第{}周的工作总结"])
def test_a_request_made_three_times_is_drafted_once_and_not_straight_away(me, work, goal):
    asked(me, goal.format(1), goal.format(2), "Hello", "Hello", "Hello", "What is the capital of Peru?")
    assert later(me) is None
    asked(me, goal.format(3))
    periodic.run()
    assert not background_runs.of(me)

    [ask] = work(later(me), call("draft_skill", **DRAFT)).asks
    assert goal.format(2) in ask.text and "Peru" not in ask.text
    skill = Skill.objects.get()
    assert (skill.name, skill.origin, skill.state) == ("weekly-report", "recurring", "review")
    assert later(me) is None and folder.names_on_disk() == ["weekly-report"]


def test_a_call_to_a_tool_that_does_not_exist_is_a_gap_and_a_misspelling_is_not(me, work, use):
    use("read_fil", path="a")
    assert later(me) is None
    use("convert_units", value=3)
    untested = DRAFT | {"script": "print(3)"}
    run = work(later(me), call("draft_skill", **untested), call("draft_skill", **untested, test="import run"))

    assert "convert_units" in run.goal and "needs a test" in run.asks[1].text
    assert list(Skill.objects.values_list("origin", "state", "scripts")) == [("gap", "sandbox", ["scripts/run.py"])]


def test_giving_up_is_a_gap_and_a_background_run_may_decline(me, work, use):
    use("report_failure", level="fatal", reason="I cannot send a fax.")
    assert "send a fax" in work(later(me), call("draft_skill", useful=False)).goal
    assert later(me) is None and not Skill.objects.exists()


def test_a_failing_background_run_gets_two_tries(me, work, use):
    use("convert_units")
    assert [work(later(me)).status, work(later(me)).status, later(me)] == ["failed", "failed", None]


def test_what_only_the_local_model_heard_goes_to_no_other(me, work):
    asked(me, *["Sum up my private diary"] * 3, model="local")
    assert later(me).model == "local"


def test_another_users_draft_can_have_no_code(guest, work, use):
    use("convert_units", guest)
    work(later(guest), call("draft_skill", **DRAFT, script="1", test="1"), call("draft_skill", **DRAFT))
    assert (guest.skills.get().scripts, folder.names_on_disk()) == ([], [])
