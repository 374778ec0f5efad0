from uuid import uuid4

import pytest

from orchestration.actions import runs, steps
from tests.db.core.conftest import owner  # noqa: F401


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "folder").mkdir()
    return tmp_path / "folder"


@pytest.fixture
def start(owner, folder):  # noqa: F811
    """Submit a plan. The result claims a task by its id."""

    def submit(*tasks):
        run = runs.submit(owner, "Do it.", tasks=list(tasks), folder=str(folder))
        return lambda key: steps.claim(run.tasks.filter(key=key).latest("created_at"), uuid4())

    return submit
