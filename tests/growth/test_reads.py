"""No read does more work as the store grows. The work is counted in steps of SQLite's virtual machine, not timed."""

from contextlib import contextmanager
from functools import partial

from django.contrib import admin
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from assistant.actions import forum, reminders, todos
from assistant.models import Notification, Reminder
from benchmarks import pages, seed
from orchestration import browsing, models
from orchestration.actions import accounts, calls, hooks, messages, recovery, runs, steering, steps
from tests.db.core.conftest import owner  # noqa: F401
from workers.prompt import history

LISTS = "runs conversations agents threads approvals todos reminders notifications forum status"
LISTS += " memories discoveries projects skills watches"
FILTERED = "runs?status=failed approvals?status=pending approvals?status=cancelled reminders?status=done"
FILTERED += " runs?chores=true conversations?chores=true memories?layer=persona discoveries?unread=true"
OF_A_RUN = "runs/{id} runs/{short} runs/{id}/events runs?conversation_id={conversation} conversations/{conversation}"
PARTS = "agents?run={id} threads?run={id} approvals?run={id} agents/{agent} approvals/{approval} calls/{call}"


def ended_run(user):
    """It leaves a row in most tables."""
    worker = models.Worker.objects.create(name="worker", pid=1, seen_at=timezone.now())
    run = runs.submit(user, "Work.", tasks=[{"id": "a", "role": "executor", "goal": "Work."}])
    task = steps.claim(run.tasks.get(key="a"), worker.id)
    steps.tell(task, "Go on.")
    calls.ask_person(
        task, calls.plan_call(task, "0.0", "write_file", {}, "action"), models.Approval.Kind.TOOL, "May I?"
    )
    messages.send_as_person(task.agent, "Hello.")
    steering.cancel(run)
    todos.add(user, "Milk")
    forum.post(user, title="Plans", body="None yet.")
    reminders.create(user, "Stretch", at="in 2 hours")
    Reminder.objects.update(status="done")
    reminders.create(user, "Stand up", at="in 2000 hours")  # so that no copy of it is due
    Notification.objects.create(user=user, kind="reminder", text="Stretch")
    return run, worker


def addresses(run):
    approval = run.approvals.get()
    ids = {"id": run.id, "short": str(run.id)[:8], "conversation": run.conversation_id, "approval": approval.id}
    ids |= {"agent": run.agents.first().id, "call": approval.call_id}
    yield from (f"/api/{path}" for path in f"{LISTS} {FILTERED} {OF_A_RUN} {PARTS}".format(**ids).split())
    yield from (pages.general() | pages.of_a_run(run)).values()
    admin.autodiscover()
    for model in admin.site._registry:
        path = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        yield from (path, f"{path}?q=nothing", f"{path}?q={run.id}")
    yield from ("/admin/orchestration/run/?user__id__exact=1", "/admin/assistant/reminder/?status__exact=done")
    yield from ("/admin/assistant/todo/?user__id__exact=1", "/admin/orchestration/approval/?status__exact=cancelled")


@contextmanager
def counted(costs, name):
    ticks = []
    connection.connection.set_progress_handler(lambda: ticks.append(1), 10)
    yield
    connection.connection.set_progress_handler(None, 0)
    costs[name] = 10 * len(ticks)


def test_lists_pages_and_the_sweep_cost_the_same_on_a_store_ten_times_the_size(owner, client, monkeypatch):  # noqa: F811
    monkeypatch.setattr(browsing, "RECENT", 3)
    monkeypatch.setattr("interfaces.api.formats.Pages.page_size", 3)
    monkeypatch.setattr("interfaces.console.reads.DAYS", 2)  # the smaller store spans four
    run, worker = ended_run(owner)
    newcomer = {"Authorization": f"Bearer {accounts.token_for('newcomer')[1]}"}
    client.force_login(owner)

    def get(address, headers=None):
        assert client.get(address, headers=headers, follow=True).status_code in (200, 204), address

    reads = {address: partial(get, address) for address in addresses(run)}
    reads |= {f"{path} as a newcomer": partial(get, f"/api/{path}", newcomer) for path in f"{LISTS} {FILTERED}".split()}
    reads |= {job.__name__: job for job in (reminders.tick, recovery.ring_alarms, recovery.enforce_deadlines)}
    reads |= {"resend": recovery.resend_all, "peers": partial(recovery.peers, worker.id)}
    reads |= {"hooks": lambda: list(hooks.take_new_events()), "history": partial(history.load, run)}
    reads["chat"] = partial(runs.chat, owner, "More.", run.conversation)

    small, large = {}, {}
    for costs, first, last in (small, 1, 100), (large, 101, 1000):
        seed.copy_rows(first, last)
        for name, read in reads.items():
            with counted(costs, name):
                read()
    assert_no_growth(small, large)


def test_lists_of_requests_do_not_step_over_background_runs(owner, client):  # noqa: F811
    runs.submit(owner, "Work.")
    client.force_login(owner)
    lists = ["/api/runs", "/api/runs?status=completed", "/api/conversations", "/", "/runs"]
    lists += ["/runs?status=completed", "/runs?verification_status=skipped"]
    small, large = {}, {}
    for costs, count in (small, 10), (large, 1000):
        chore = {"user": owner, "chore": "report_discovery"}
        held = models.Conversation.objects.bulk_create(models.Conversation(**chore) for _ in range(count))
        ended = {"status": "completed", "budget": {}, "seconds_left": 0}
        models.Run.objects.bulk_create(models.Run(conversation=each, **chore, **ended) for each in held)
        for address in lists:
            with counted(costs, address):
                assert client.get(address, follow=True).status_code == 200
    assert_no_growth(small, large)


def assert_no_growth(small, large):
    grown = [f"{name}: {small[name]} to {cost}" for name, cost in large.items() if cost > 1.3 * small[name] + 1500]
    assert not grown, "\n".join(grown)
