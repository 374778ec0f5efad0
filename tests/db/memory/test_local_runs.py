"""What a run on the local model leaves behind reaches no other model."""

from datetime import timedelta

import pytest
from django.utils import timezone

from assistant.actions import reminders, todos
from assistant.heartbeat import morning
from assistant.memory import periodic
from assistant.models import Reminder
from jarvis_project.errors import Refused
from orchestration.actions import background_runs, runs, steering
from tests.db.memory.conftest import keep
from tests.support.scripted import call, say
from workers.prompt.builder import Prompt


def test_a_conversation_stays_local_from_its_first_local_request(work, owner):
    conversation = runs.submit(owner, "Hello.").conversation
    runs.submit(owner, "Read my diary.", conversation=conversation, model="local")
    assert [runs.submit(owner, "More.", conversation=conversation).model for _ in "12"] == ["local", "local"]
    with pytest.raises(Refused, match="kept to the local model"):
        runs.submit(owner, "More.", conversation=conversation, model="openai/scripted")


def test_setting_up_a_hosted_model_shows_it_nothing_that_the_local_one_read(work, owner, configure):
    configure(model="local")
    first = runs.submit(owner, "What does my diary say about bees?")
    configure(model="openai/scripted", think_interval_seconds=1e-6)
    second = runs.submit(owner, "More.", conversation=first.conversation)
    assert [Prompt(run.tasks.get()).head.model for run in (first, second)] == ["local", "local"]
    assert keep(owner, "The diary mentions Quimby.", source="reading", run=first).local_only
    assert not keep(owner, "I keep bees.", source="conversation", run=first).local_only

    steering.cancel(first)
    periodic.run()
    assert background_runs.of(owner).get(chore="keep_memories").model == "local"


def test_to_dos_and_reminders_of_a_local_request_stay_local(work, owner):
    private = runs.submit(owner, "Plan my week.", model="local")
    todo = todos.add(owner, "Call Quimby", by=private)
    reminder = reminders.create(owner, "Write to Quimby", at="in 2 hours", starts_run=True, by=private)
    todos.add(owner, "Buy milk")

    looks = call("list_todos"), call("list_reminders"), call("complete_todo", id=todo.pk)
    seen = work(runs.submit(owner, "What is due?"), *looks, call("cancel_reminder", id=reminder.pk), say("Milk."))
    assert "Buy milk" in seen and "Quimby" not in seen
    assert todos.change(owner, todo.pk, done=False, by=private) == todo
    assert morning.compose(owner, timezone.now()).local_only

    Reminder.objects.update(at=timezone.now() - timedelta(seconds=1))
    reminders.tick()
    assert owner.runs.get(scheduled=True).model == "local"
