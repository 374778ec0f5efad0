"""Reflection, nudges, the briefing, and when and where a notification appears."""

import os
import time
from datetime import timedelta

from django.utils import timezone

from assistant.actions import todos
from assistant.heartbeat import desktop, discoveries, morning
from assistant.models import Todo
from assistant.models.projects import Project
from orchestration.actions import accounts
from tests.db.heartbeat.conftest import NEWS
from tests.support.scripted import refuse


def notice(user, title, importance=3):
    return discoveries.record(user, key=title, title=title, content="More <b>.", importance=importance)


def told(user):
    return [each.text.partition("\n")[0] for each in user.notifications.order_by("id")]


def test_it_reflects_once_on_new_discoveries_and_otherwise_calls_no_model(heart, owner, configure):
    configure(self_reflect_interval=1e-6)
    heart.watch()
    assert heart.beat() + heart.beat() == []
    for title in "First", "Second":
        heart.reports(**NEWS | {"title": title})
        heart.write(f"{title}.md", "News.")
        assert len(heart.beat()) == 1

    heart.reports(title="A trend", content="Results now come daily, so freeze the tables soon.", importance=3)
    [run] = heart.beat()
    assert "First" in run.goal and owner.discoveries.filter(kind="reflection", run=run).exists()
    assert heart.beat() == []


def test_always_reflect_goes_on_without_repeating_itself_and_stops_when_it_keeps_failing(heart, owner, configure):
    configure(self_reflect_interval=1e-6, always_reflect=True)
    assert len(heart.beat()) == 1
    heart.reports(**NEWS | {"content": "Its figures have gone stale."})
    assert len(heart.beat()) == 1 and owner.discoveries.count() == 1

    heart.model.script = lambda ask: refuse(401, "Bad key.")
    assert [len(heart.beat()) for _ in range(5)] == [1, 1, 1, 0, 0]
    assert told(owner) == [NEWS["title"], "Reflection is paused for a day"]


def test_a_quiet_blog_and_a_near_deadline_get_one_nudge_each_and_no_model_call(heart, owner):
    os.utime(heart.write("post.md", "Hello."), (time.time() - 6.5 * 86_400,) * 2)
    watch, today = heart.watch(), timezone.localdate(timezone=owner.profile.zone)
    Project.objects.create(user=owner, name="Blog", kind="zola", path=watch.path, watch=watch)
    paper = Project.objects.create(user=owner, name="Paper", kind="latex", path="/paper")
    for days in 8, 7, 7, 1, 1, -1:
        Project.objects.filter(pk=paper.pk).update(deadline=today + timedelta(days))
        assert heart.beat() == []
    assert told(owner) == [
        "Blog has been quiet for 6 days",
        "Paper: a deadline in 7 days",
        "Paper: a deadline tomorrow",
    ]


def test_the_briefing_comes_once_in_the_users_language_and_only_with_something_to_say(heart):
    hour = timezone.now().hour
    user = accounts.add_user("guest", language="zh", timezone=f"Etc/GMT{hour - 12:+d}")  # it is noon there
    morning.choose(user, at="11:00")
    heart.beat()
    assert told(user) == []

    todos.add(user, "买牛奶")
    Todo.objects.update(created_at=timezone.now() - timedelta(days=1))
    morning.choose(user, at="off")
    heart.beat()
    assert told(user) == []
    morning.choose(user, at="11:00")
    assert heart.beat() + heart.beat() == [] and user.notifications.get().text.endswith("的简报\n待办：买牛奶")

    user.discoveries.update(created_at=timezone.now() + timedelta(days=1))  # given while the clock was ahead
    heart.beat()
    heart.beat()
    assert user.notifications.count() == 2


def test_quiet_hours_hold_a_notification_until_they_end_and_a_minor_one_never_comes(heart, owner, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("assistant.persona.quiet.until", lambda user, now: now + timedelta(hours=1))
        notice(owner, "Held")
        notice(owner, "Minor", 2)
        discoveries.acknowledge(owner, notice(owner, "Read meanwhile").pk)
        heart.beat()
        assert told(owner) == []
    heart.beat()
    heart.beat()
    assert told(owner) == ["Held"] and notice(owner, "Held") is None


def test_the_desktop_shows_the_owners_notifications_once_as_text(heart, owner, monkeypatch, tmp_path):
    shown = tmp_path / "shown"
    monkeypatch.setattr(desktop, "command", lambda: ["sh", "-c", f'echo "$0|$1" >> {shown}'])
    monkeypatch.setattr("sys.platform", "linux")
    notice(owner, "$(News)")
    notice(accounts.add_user("guest"), "Private")
    assert desktop.is_due()
    desktop.deliver()
    desktop.deliver()
    assert not desktop.is_due()
    morning.choose(owner, desktop=False)
    notice(owner, "Unwanted")
    desktop.deliver()
    assert shown.read_text() == "$(News)|More &lt;b&gt;.\n"
