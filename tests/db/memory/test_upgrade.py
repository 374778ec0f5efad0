"""What earlier versions left behind in memory, after an upgrade."""

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from assistant.memory import actions
from assistant.models.memory import Progress
from tests.db.memory.conftest import keep, texts

BEFORE = ("assistant", "0011_superseded_and_forgotten")


def test_an_old_superseded_text_can_be_restored_and_an_unwatched_project_stays_local(transactional_db, owner):
    desk, paper = keep(owner, "I moved to a standing desk"), keep(owner, "A paper.", "project")
    executor = MigrationExecutor(connection)
    latest = executor.loader.graph.leaf_nodes()
    try:
        old = executor.migrate([BEFORE]).apps.get_model
        project = old("assistant.Project").objects.create(user_id=owner.pk, name="Tides", path="/papers/tides")
        old("assistant.Memory").objects.filter(pk=desk.pk).update(key="fact:home", replaces="I live in Porto")
        old("assistant.Memory").objects.filter(pk=paper.pk).update(key=f"project {project.pk}")
        forgotten = old("assistant.Forgotten").objects.create(user_id=owner.pk, digests=[])
    finally:
        MigrationExecutor(connection).migrate(latest)

    keep(owner, "I keep bees.")
    actions.restore(owner, desk.superseded.get().pk)
    assert texts(owner) == [desk.text, paper.text, "I live in Porto", "I keep bees."]
    assert owner.projects.get().local_only and owner.memories.get(local_only=True) == paper
    assert Progress.objects.get().up_to == forgotten.at
