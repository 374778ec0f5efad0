from assistant.models import Notification


def test_a_reminder_is_added_paused_and_cancelled(browser, owner):
    assert "has passed" in browser.post("/reminders/add", {"text": "Stretch", "at": "2001-01-01 09:00"}).text
    browser.post("/reminders/add", {"text": "Stretch", "at": "每个工作日8点"})
    reminder = owner.reminders.get(cron="0 8 * * 1-5")
    browser.post(f"/reminders/{reminder.id}/pause")
    assert "Paused" in browser.get("/reminders").text
    browser.post(f"/reminders/{reminder.id}/cancel")
    assert "No reminders" in browser.get("/reminders").text


def test_a_post_is_found_by_its_reply(browser, owner):
    browser.post("/forum/add", {"body": "Homes"})
    browser.post(f"/forum/{owner.posts.get().id}/reply", {"body": "A **balcony**"})
    assert "<strong>balcony</strong>" in browser.get("/forum", {"q": "balcony"}).text
    assert "No post matches" in browser.get("/forum", {"q": "garage"}).text


def test_a_notification_counts_as_unread_until_the_inbox_is_opened(browser, owner):
    Notification.objects.create(user=owner, kind="reminder", text="Stretch")
    assert ">1<" in browser.get("/pulse").text
    assert "Stretch" in browser.get("/inbox").text
    assert ">1<" not in browser.get("/pulse").text
