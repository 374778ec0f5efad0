"""No page of a run does more work for each task as its plan grows. The work is counted, not timed."""

import cProfile

import pytest

from benchmarks import pages
from orchestration.actions import runs, steering
from tests.db.core.conftest import owner  # noqa: F401
from tests.growth.test_reads import counted

SHAPES = {
    "chain": lambda number, size: [number - 1] if number else [],
    "join": lambda number, size: range(number) if number == size - 1 else [],
}


def work_of_pages(client, run):
    """Steps of the database and calls in Python."""
    work = {}
    run.refresh_from_db()
    for name, address in pages.of_a_run(run).items():
        with counted(work, f"{name}, {run.ended=}: steps"), cProfile.Profile() as profile:
            assert client.get(address).status_code in (200, 204), address
        work[f"{name}, {run.ended=}: calls"] = sum(entry.callcount for entry in profile.getstats())
    return work


@pytest.mark.parametrize("needs", SHAPES.values(), ids=SHAPES)
def test_the_pages_of_a_run_grow_no_faster_than_its_plan(owner, client, needs):  # noqa: F811
    client.force_login(owner)

    def work_at(size):
        step = {"role": "executor", "goal": "Work."}
        tasks = [{"id": f"t{n}", "depends_on": [f"t{each}" for each in needs(n, size)], **step} for n in range(size)]
        run = runs.submit(owner, "Work.", tasks=tasks)
        going = work_of_pages(client, run)
        steering.cancel(run)
        return going | work_of_pages(client, run)

    work_at(2)  # templates are compiled once
    small, medium, large = work_at(25), work_at(50), work_at(100)  # all too large to be drawn as a graph
    # Differences leave out what every page costs: twice as many added tasks may add twice the work.
    faster = [name for name in large if large[name] - medium[name] > 2.2 * max(medium[name] - small[name], 0) + 1500]
    assert not faster, "\n".join(f"{name}: {small[name]}, {medium[name]}, {large[name]}" for name in faster)
