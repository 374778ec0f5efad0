"""Every query and every commit is paid on each step of each run, so their number changes only on purpose."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from orchestration.actions import runs
from tests.support.scripted import ScriptedModel, call, say
from workers import tasks


@pytest.fixture
def cost_of(transactional_db, owner, configure):
    def measure(to_dos):
        def script(ask):
            done = len(ask.results)
            return call("add_todo", title=f"number {done}") if done < to_dos else say("Done.")

        with ScriptedModel(script) as model:
            configure(model="openai/scripted", api_base=model.url)
            run = runs.submit(owner, "Add some to-dos.")
            root = run.tasks.get()
            with CaptureQueriesContext(connection) as queries:
                tasks.work.run(str(root.id), None)
        run.refresh_from_db()
        assert (run.status, run.model_calls) == ("completed", to_dos + 1)
        statements = [query["sql"] for query in queries]
        return len(statements), statements.count("COMMIT")

    measure(1)  # the day's first call makes its row, and the first prompt reads the tools
    return measure


def test_a_plain_answer_takes_three_commits(cost_of):
    assert cost_of(0) == (44, 3)


def test_a_step_with_a_row_tool_takes_one_commit(cost_of):
    (fewer, fewer_commits), (more, more_commits) = cost_of(1), cost_of(2)
    assert (more - fewer, more_commits - fewer_commits) == (22, 1)
