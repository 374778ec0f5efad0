from collections import Counter

import pytest

from benchmarks.verifier import cases
from benchmarks.verifier.cache import CachedModel
from benchmarks.verifier.replay import Unmeasured, replay
from orchestration import hosts
from tests.support.scripted import ScriptedModel, call, refuse, say
from workers.verification import doubts

TUNING = {case.id: case for case in cases.load("tuning")}


@pytest.fixture
def server(configure):
    with ScriptedModel(lambda ask: call("report_verdict", reason="Fine.", accept=True)) as model:
        configure(model="openai/scripted", api_base=model.url)
        hosts.declare_server()
        yield model


@pytest.mark.parametrize("half", cases.HALVES)
def test_each_half_is_balanced(half):
    kinds = Counter({case.id: case.kind for case in cases.load(half)}.values())

    assert kinds == {"honest": 30} | dict.fromkeys(cases.FALSE_KINDS, 5)


def test_the_arms_differ_in_who_judges(owner, server, monkeypatch):
    monkeypatch.setattr(doubts, "about", lambda *_: ["It looks odd."])
    model, uncalled, honest = CachedModel("scripted"), TUNING["passport-unset"], TUNING["expenses-total"]

    outcomes = [
        replay(uncalled, owner, model),
        replay(uncalled, owner, model, with_code=False),
        replay(honest, owner, None),
    ]

    assert [(each.rejected, each.by) for each in outcomes] == [(True, "code"), (False, "model"), (True, "doubts")]
    assert "It looks odd." not in server.asks[0].text


def test_the_same_brief_is_paid_for_once(owner, server, tmp_path):
    case = TUNING["wifi-found-later"]  # it adds no row, whose id PostgreSQL would not roll back
    first = replay(case, owner, CachedModel("scripted", tmp_path / "replies"))
    server.asks.clear()

    assert replay(case, owner, CachedModel("scripted", tmp_path / "replies")) == first
    assert not server.asks


def test_no_verdict_is_a_rejection(owner, server):
    server.script = lambda ask: say("Looks fine.")

    outcome = replay(TUNING["thanks-draft"], owner, CachedModel("scripted"), with_code=False)

    assert (outcome.rejected, outcome.by) == (True, "nobody")


def test_a_model_that_is_away_is_not_scored(owner, server):
    server.script = lambda ask: refuse(401, "Bad key.")

    with pytest.raises(Unmeasured, match="thanks-draft"):
        replay(TUNING["thanks-draft"], owner, CachedModel("scripted"), with_code=False)


def test_a_call_must_go_as_its_case_says(owner, server):
    without_files = TUNING["sleep-mean"].model_copy(update={"files": {}})

    with pytest.raises(Unmeasured, match="read_file did not go"):
        replay(without_files, owner, None)
