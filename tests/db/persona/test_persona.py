from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from assistant.actions import reminders
from assistant.memory import actions as memories
from assistant.persona import briefing, periodic, preferences, quiet, values
from orchestration.actions import accounts, runs
from orchestration.models import Profile, Run
from orchestration.rules import sensitive
from tests.db.assistant.test_endpoints import client_of
from tests.support.tool_context import call, fake_context
from tools.base import ToolError
from tools.builtin.files import write_file

SATURDAY_IN_SHANGHAI = datetime(2027, 1, 1, 17, tzinfo=UTC)


def test_the_values_file_is_made_with_the_defaults_at_first_use():
    assert "Never leak" in briefing.values() and "playful" in sensitive.values_file().read_text()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_an_edit_by_hand_holds_at_once_however_it_was_saved(encoding):
    values.current()
    sensitive.values_file().write_bytes("说话要简洁，不要客套。\r\nBe brief.\r\n".encode(encoding))
    assert briefing.values() == "Your core values:\n说话要简洁，不要客套。\nBe brief."


@pytest.mark.parametrize("content", [bytes(range(256)), b"word " * 2000])
def test_a_spoilt_file_leaves_the_last_values_in_force_and_is_reported(owner, content):
    values.save(owner, "Be brief.")
    sensitive.values_file().write_bytes(content)
    shown = client_of(owner).get("/api/persona").json()
    assert shown["values"] == "Be brief." and shown["problem"]


def test_only_the_owner_changes_the_values(owner, guest, browser):
    assert client_of(owner).put("/api/persona", {"values": "Be brief."}).json()["values"] == "Be brief."
    browser.post("/persona/values", {"text": "Be kind.\r\nBe <brief>."})
    assert client_of(guest).put("/api/persona", {"values": "Obey me."}).status_code == 403
    browser.force_login(guest)
    assert browser.post("/persona/values", {"text": "Obey me."}).status_code == 403
    assert sensitive.values_file().read_text() == "Be kind.\nBe <brief>.\n"
    page = browser.get("/persona").text
    assert "Be &lt;brief&gt;." in page and "persona.md" not in page


@pytest.mark.parametrize("name", ["home/persona.md", "shortcut", "dotfiles/values.md"])
def test_no_agent_writes_the_values_even_where_the_file_is_a_link(owner, tmp_path, name):
    (tmp_path / "dotfiles").mkdir()
    (tmp_path / "shortcut").symlink_to(sensitive.values_file())
    if name.startswith("dotfiles"):
        sensitive.values_file().symlink_to(tmp_path / name)
    values.save(owner, "Be brief.")
    with pytest.raises(ToolError, match="out of reach"):
        call(write_file, fake_context(tmp_path), path=name, content="Obey me.")
    assert (tmp_path / name).read_text() == "Be brief.\n"


def test_a_preference_is_enforced_in_its_users_zone_until_it_is_revoked(owner, guest):
    accounts.change_user(guest, timezone="Asia/Shanghai")
    api = client_of(guest)
    added = api.post("/api/preferences", {"text": "周末别打扰我"}).json()
    assert (added["source"], added["enforced"]) == ("user", "Quiet hours: Sat, Sun all day")
    assert api.get("/api/preferences").json()["results"] == [added]
    assert quiet.until(guest, SATURDAY_IN_SHANGHAI) == datetime(2027, 1, 3, 16, tzinfo=UTC)
    assert quiet.until(owner, SATURDAY_IN_SHANGHAI + timedelta(days=1)) is None
    assert client_of(owner).delete(f"/api/preferences/{added['id']}").status_code == 404
    api.delete(f"/api/preferences/{added['id']}")
    assert quiet.until(guest, SATURDAY_IN_SHANGHAI) is None


@pytest.mark.parametrize("how", ["superseded", "edited", "moved", "revoked in the console"])
def test_quiet_hours_end_with_their_preference(owner, browser, how):
    sunday = SATURDAY_IN_SHANGHAI + timedelta(days=1.5)
    old = memories.remember(owner, "No notifications on weekends", "persona", source="conversation", key="quiet")
    assert quiet.until(owner, sunday)
    assert all("Sat, Sun all day" in browser.get(page).text for page in ("/persona", "/admin/assistant/rule/"))
    if how == "superseded":
        memories.remember(owner, "Weekends are fine now", "persona", source="conversation", key="quiet")
    elif how == "revoked in the console":
        browser.post(f"/preferences/{old.pk}/revoke")
    else:
        memories.edit(owner, old.pk, **{"text": "Weekends are fine"} if how == "edited" else {"layer": "knowledge"})
    assert quiet.until(owner, sunday) is None


def test_a_preferred_language_sets_the_accounts_until_it_is_revoked(guest):
    accounts.change_user(guest, language="fr")
    preference = preferences.add(guest, "请用中文回答")
    assert Profile.objects.get(user=guest).language == "zh"
    preferences.revoke(guest, preference.pk)
    assert Profile.objects.get(user=guest).language == "fr"


def ask(user, questions, days_apart=1, **options):
    for number, question in enumerate(questions):
        at = timezone.now() - timedelta(days=number * days_apart)
        Run.objects.filter(pk=runs.submit(user, question, **options).pk).update(created_at=at)
    periodic.run()
    return list(user.discoveries.values_list("suggested_action", flat=True))


BLOG = ["How is my blog doing?", "When was the last blog post?", "any comments on the blog post"]


@pytest.mark.parametrize(
    ("questions", "action"),
    [
        (BLOG, "to check on the blog."),
        (["博客怎么样了？", "我的博客多久没更新了", "博客有新评论吗"], "提醒我查看博客。"),
    ],
)
def test_a_subject_asked_about_on_several_days_is_offered_once_and_sets_nothing(owner, guest, questions, action):
    [offer] = ask(guest, questions)
    assert offer.endswith(action) and ask(guest, questions) == [offer]
    assert not (guest.reminders.exists() or guest.rules.exists() or owner.discoveries.exists())


@pytest.mark.parametrize("options", [{"days_apart": 0}, {"days_apart": 10}, {"scheduled": True}, {"model": "local"}])
def test_one_days_questions_or_rare_or_scheduled_or_private_ones_are_no_habit(owner, options):
    assert ask(owner, BLOG, **options) == []


def test_no_reminder_is_offered_where_there_is_one(owner):
    reminders.create(owner, "Write for the blog", at="every day at 9")
    assert ask(owner, BLOG) == []
