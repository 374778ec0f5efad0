"""A watched folder, and a heartbeat whose background runs a scripted model works through with no Redis."""

import pytest

from assistant.heartbeat import consent, periodic, watch_state, watching
from orchestration.models import Run
from tests.db.core.conftest import owner  # noqa: F401
from tests.support.scripted import ScriptedModel, call
from tests.support.worker import carry_out

NEWS = {"title": "Five runs are in", "content": "Section 5.3 is out of date.", "importance": 4}


class Heart:
    def __init__(self, user, folder, model):
        self.user, self.folder, self.model = user, folder, model
        self.reports(**NEWS, suggested_action="Update section 5.3.")

    def reports(self, **report):
        self.model.script = lambda ask: call("report_discovery", **report)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def watch(self, under="", local_only=False):
        (self.folder / under).mkdir(exist_ok=True)
        viewer = consent.viewer(local_only)
        return watching.watch(self.user, self.folder / under, local_only=local_only, agreed_to=viewer)

    def beat(self, *, work=True):
        """The background runs that it started."""
        before = list(Run.objects.values_list("pk", flat=True))
        for watch in self.user.watches.all():
            watch_state.note_change(watch.pk)
        periodic.run()
        started = list(Run.objects.exclude(pk__in=before).order_by("created_at"))
        for run in started if work else []:
            self.work(run)
        return started

    def work(self, run):
        carry_out(run.tasks.get())
        run.refresh_from_db()

    def brief(self):
        return "".join(run.goal for run in self.beat(work=False))


@pytest.fixture(scope="session")
def scripted():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def heart(owner, configure, scripted, tmp_path, caplog):  # noqa: F811
    configure(model="openai/scripted", api_base=scripted.url, think_interval_seconds=1e-6)
    scripted.asks.clear()
    (tmp_path / "paper").mkdir()
    yield Heart(owner, tmp_path.resolve() / "paper", scripted)
    assert [each for each in caplog.get_records("call") if each.name.endswith("heartbeat.periodic")] == []
