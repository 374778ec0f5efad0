import pytest

from interfaces.console import attempts
from orchestration.actions import accounts, calls, steps
from orchestration.models import Worker
from tests.db.core.conftest import owner  # noqa: F401


@pytest.fixture
def browser(client, owner, configure):  # noqa: F811
    """Signed in as the owner."""
    configure(model="openai/scripted")
    attempts._recent.clear()
    client.force_login(owner)
    return client


@pytest.fixture
def guest(owner):  # noqa: F811
    return accounts.add_user("guest", password_hash=accounts.hashed("a long phrase"))


def claim(run, key):
    worker = Worker.objects.create(name="worker", pid=1, seen_at=run.created_at)
    return steps.claim(run.tasks.filter(key=key).latest("created_at"), worker.id)


def use(task, tool, ok=True, changed=None, **arguments):
    call = calls.plan_call(task, f"0.{task.calls.count()}", tool, arguments, "action")
    calls.start(task, call)
    calls.finish(task, call, ok, "Fine.", changed)
    return call
