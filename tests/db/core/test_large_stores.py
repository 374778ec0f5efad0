"""Lists whose cost must not grow with the store."""

import pytest

from orchestration import browsing
from orchestration.actions import accounts, runs

PLAN = [{"id": key, "role": "executor", "goal": "Work."} for key in "abc"]


@pytest.fixture
def made(owner, client):
    client.force_login(owner)
    return [runs.submit(owner, goal, tasks=PLAN) for goal in ("oldest", "older", "newest")]


@pytest.mark.parametrize(("model", "each"), [("run", 1), ("conversation", 1), ("task", 4)])
def test_admin_says_when_it_shows_only_recent_rows_and_finds_an_id_of_any_age(client, made, monkeypatch, model, each):
    def shown(**query):
        page = client.get(f"/admin/orchestration/{model}/", query)
        return len(page.context["cl"].result_list) / each, "within the newest 2 runs" in page.text

    assert shown() == (3, False)
    monkeypatch.setattr(browsing, "RECENT", 2)
    assert shown() == (2, True)
    assert shown(reach="all") == (3, False)
    assert shown(q=str(made[0].id)) == shown(q=str(made[0].id)[:8]) == (1, False)


def test_admin_searches_old_text_when_asked_to(client, made, monkeypatch):
    monkeypatch.setattr(browsing, "RECENT", 2)
    found = [client.get(f"/admin/orchestration/run/?q=oldest{more}").context["cl"] for more in ("", "&reach=all")]
    assert [list(listing.result_list) for listing in found] == [[], made[:1]]


def test_agents_are_paged_run_by_run_with_none_missed_or_repeated(client, made):
    runs.submit(accounts.add_user("other"), "Not yours.")
    rows, address = [], "/api/agents?limit=3"
    while address:
        page = client.get(address).json()
        rows, address = rows + page["results"], page["next"]
    assert [row["run_id"] for row in rows] == [str(run.id) for run in reversed(made) for _ in range(4)]
    assert len({row["id"] for row in rows}) == 12
