"""Runs that Jarvis starts unasked, and the periodic jobs that pace them."""

from datetime import timedelta

import pytest
from django.utils import timezone

from orchestration.actions import background_runs, periodic, runs
from orchestration.models import PeriodicJob, Run
from tests.support.scripted import ScriptedModel, call, say
from tests.support.worker import carry_out
from tools import registry
from tools.base import BACKGROUND_REPORT, ToolError, tool
from workers.prompt import templates


@tool(**BACKGROUND_REPORT)
def report_weather(context, sky: str):
    """Say what the sky is like."""
    if not sky:
        raise ToolError("Name the sky.")
    return f"{context.run.subject['town']}: {sky}"


@pytest.fixture
def work(transactional_db, owner, configure, monkeypatch):
    monkeypatch.setitem(registry.loaded().tools, "report_weather", report_weather)
    monkeypatch.setattr(templates, "render", lambda name, **_: f"The prompt {name}.")
    registry.publish()
    with ScriptedModel() as model:
        configure(model="openai/scripted", api_base=model.url)

        def work(run, *replies):
            left = list(replies)
            model.script = lambda ask: left.pop(0)
            carry_out(run.tasks.get())
            run.refresh_from_db()
            return model.asks

        yield work


def look(user):
    return background_runs.start(user, "report_weather", "The weather", "Look outside.", subject={"town": "Porto"})


def test_a_background_run_is_offered_one_tool_and_ends_on_its_result(work, owner):
    run = look(owner)
    [ask] = work(run, call("report_weather", sky="clear"))

    assert (ask.tools, ask.messages[0]["content"]) == (["report_weather"], "The prompt report_weather.")
    assert (run.status, run.answer) == ("completed", "Porto: clear")


def test_a_background_run_can_call_nothing_else_and_soon_gives_up(work, owner):
    run = look(owner)
    work(run, call("add_todo", title="Planted"), say("It is clear."), call("report_weather", sky=""))

    assert (run.status, run.model_calls) == ("failed", 3)
    assert not owner.todos.exists()


def test_a_request_cannot_call_a_background_runs_tool_even_if_its_role_lists_it(work, owner):
    run = runs.submit(owner, "Hello.")
    run.tasks.get().role.tools.add("report_weather")
    work(run, call("report_weather", sky="clear"), say("Hello."))

    assert "You have no tool called" in run.calls.get().result


def test_background_runs_share_a_daily_budget_and_one_under_way_counts_in_full(work, owner, configure):
    configure(background_daily_tokens=50_000)
    first, second = look(owner), look(owner)
    assert (first.limits.max_tokens, second.limits.max_tokens, look(owner)) == (40_000, 10_000, None)

    Run.objects.update(status="completed", input_tokens=24_000)
    assert look(owner) is None
    Run.objects.update(created_at=timezone.now() - timedelta(days=1))
    assert look(owner)


def test_no_background_run_starts_without_a_model(work, owner, configure):
    configure(model="")
    assert look(owner) is None


def test_a_periodic_job_comes_once_an_interval_and_not_at_first(db, monkeypatch, django_assert_num_queries):
    monkeypatch.setattr(periodic, "_last_seen", {})
    assert not periodic.take("job", 60)
    with django_assert_num_queries(0):
        assert not periodic.take("job", 60)

    periodic._last_seen.clear()
    PeriodicJob.objects.update(at=timezone.now() - timedelta(seconds=61))
    assert [periodic.take("job", 60), periodic.take("job", 60)] == [True, False]
