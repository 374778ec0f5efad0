from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from assistant.persona import subjects, windows, wishes

WEEKEND, NIGHT, WORKDAYS = "Sat, Sun all day", "every day 22:00–08:00", "Mon, Tue, Wed, Thu, Fri"
WISHES = {
    WEEKEND: [
        "don't disturb me at weekends",
        "Please don’t bother me on Saturdays and Sundays.",
        "The user does not want to be disturbed on weekends",
        "User prefers not to be disturbed during the weekend.",
        "Prefers no notifications on weekends",
        "On weekends, leave me alone, I'm with my family",
        "Do not disturb the user on weekends unless it is urgent",
        "Don't disturb me except on weekdays",
        "I like short answers and don't want to be disturbed on weekends",
        "Don't disturb me on Saturday and Sunday and be brief",
        "周末别打扰我",
        "用户偏好周末免打扰",
        "以后周末不要打扰我了",
        "用户不希望在周末被打扰",
        "用户希望周末不被打扰。",
        "周六和周日请勿打扰",
        "週末別打擾我",
    ],
    NIGHT: [
        "no notifications after 10 pm",
        "No notifications after 10 p.m. Thanks!",
        "Don't send me notifications after ten",
        "The user doesn't want to receive notifications between 10pm and 8am.",
        "Quiet hours: 22:00-08:00",
        "Don't ping me from 10 to 8",
        "No alerts after 10pm and before 8am",
        "don't disturb me at night",
        "晚上十点到早上八点不要打扰",
        "晚上10点以后别给我发通知",
        "用户不想在每天晚上十点至次日早上八点之间收到通知",
    ],
    "every day 00:00–09:30": ["Never message me before 9:30", "早上九点半之前别打扰我"],
    "every day 00:00–08:00": ["No notifications after midnight"],
    "every day 13:00–15:00": ["Do not disturb 1-3pm", "下午一点到三点不要打扰我"],
    f"{WORKDAYS} 09:00–17:00": ["Don't interrupt me Monday to Friday, 9 to 5", "工作日上午9点到下午5点别打扰我"],
    f"{WORKDAYS} 22:00–08:00": ["No notifications after 10 pm, except on weekends"],
    f"{WEEKEND}; {NIGHT}": ["Don't disturb me on weekends or after 10pm", "周末和晚上十点后别打扰我"],
    "Sun 00:00–12:00": ["No pings on Sunday mornings"],
    "": [
        "You can disturb me at weekends",
        "I don't mind being disturbed on weekends",
        "The user wants notifications after 10 pm",
        "The user no longer wants quiet hours on weekends",
        "Don't mute notifications on weekends",
        "Don't stop notifying me on weekends",
        "No quiet hours at weekends",
        "Don't disturb my wife at weekends",
        "Don't bother me about the blog on weekends",
        "Don't disturb me this weekend",
        "Don't disturb me next Friday",
        "If I am on holiday, don't disturb me on weekdays",
        "I don't work at weekends",
        "Don't disturb me",
        "Tomorrow, don't disturb me after 10pm",
        "明天，晚上十点后别打扰我",
        "No notifications after 27 pm",
        "周末可以打扰我",
        "我不介意周末被打扰",
        "这周末别打扰我",
        "周末别打扰我妈妈",
        "除了周末，别打扰我",
        "取消周末免打扰",
        "周末不要免打扰",
        "我周末喜欢爬山",
    ],
}


@pytest.mark.parametrize(("text", "hours"), [(text, hours) for hours, texts in WISHES.items() for text in texts])
def test_only_a_plain_wish_for_quiet_becomes_quiet_hours(text, hours):
    assert "; ".join(window.describe() for window in wishes.quiet_hours(text)) == hours


@pytest.mark.parametrize(
    ("now", "until"),
    [
        ("2027-03-26 21:59", None),
        ("2027-03-26 22:00", "2027-03-29 08:00"),  # Friday night runs into the weekend, when the clocks change
        ("2027-03-30 07:59", "2027-03-30 08:00"),
        ("2027-03-30 08:00", None),
    ],
)
def test_quiet_ends_when_the_last_window_that_touches_it_does(now, until):
    zone = ZoneInfo("Europe/Warsaw")
    now, until = (text and datetime.fromisoformat(text).replace(tzinfo=zone) for text in (now, until))
    assert windows.end_of(wishes.quiet_hours("No pings on weekends or after 10pm"), now, zone) == until


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Always answer in Chinese", "zh"),
        ("The user prefers replies in English.", "en"),
        ("以后请用中文回答我", "zh"),
        ("用户希望用英文交流", "en"),
        ("Don't answer in Chinese", ""),
        ("不要用英文回答", ""),
        ("I prefer Chinese food", ""),
        ("Use English for commit messages", ""),
        ("The user is Chinese", ""),
    ],
)
def test_a_preferred_language_is_recognised(text, language):
    assert wishes.language(text) == language


@pytest.mark.parametrize(
    ("message", "about"),
    [
        ("How is my blog doing?", {"blog"}),
        ("when was the last blog post", {"blog", "post"}),
        ("我的博客最近怎么样了？", {"博客"}),
        ("What is the best way to do it?", set()),
        ("Rewrite the blog.", set()),
    ],
)
def test_a_question_has_a_subject(message, about):
    assert subjects.of(message) == about
