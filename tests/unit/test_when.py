from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant import cron, when
from jarvis_project.errors import Refused

WARSAW = ZoneInfo("Europe/Warsaw")
MONDAY = datetime(2023, 11, 27, 10, 15, tzinfo=WARSAW)


def local(text):
    return datetime.fromisoformat(text).replace(tzinfo=WARSAW)


def table(text):
    """Lines of `result <- phrase | phrase`."""
    lines = (line.split("<-") for line in text.strip().splitlines())
    return [(phrase.strip(), result.strip()) for result, phrases in lines for phrase in phrases.split("|")]


ONCE = """
2023-11-27 10:15:02 <- in 2 seconds | 两秒后
2023-11-27 10:35 <- in 20 minutes | 20m | twenty minutes from now | 二十分钟之后 | 过２０分钟
2023-11-27 10:45 <- in half an hour | 半小时后 | 半个钟头以后 | 两刻钟后
2023-11-27 11:25 <- in 1 hour 10 | 一个小时零十分钟后
2023-11-27 11:45 <- in an hour and a half | 1h30m | in 1.5 hours | 一个半小时后
2023-11-27 12:15 <- in a couple of hours | 两小时后 | 一百二十分钟后
2023-11-27 12:00 <- noon | 12pm | at 12 | 中午
2023-11-27 17:00 <- 5 pm | 5 P.M. | 17:00 | at 5 | Monday 5pm | 4pm UTC | 下午五点 | 17点
2023-11-27 19:55 <- five to eight | 差五分八点 | 八点差五分
2023-11-27 20:05 <- 8:05 | 8.05pm | 八点零五分
2023-11-27 21:00 <- tonight at 9 | 9 this evening | today at 9
2023-11-27 22:00 <- 10 at night | 今晚十点 | 晚上10:00
2023-11-28 00:00 <- midnight | 12am | tonight at 12 | 今晚12点 | 零点
2023-11-28 01:00 <- tonight at 1 | 凌晨一点
2023-11-28 08:00 <- tomorrow at 8 | 08:00 | 8am | tmrw 8 a.m. | tomorrow 0800 | 明早8点
2023-11-28 08:30 <- half past eight tomorrow | 明天早上8点半 | 明天早上８點半 | 明天８：３０ | 明天早上 8 点 半
2023-11-28 10:00 <- 10:00 | 周二十点
2023-11-28 15:00 <- tomorrow at 3 | tomorrow afternoon | 明天3点
2023-11-29 09:00 <- in 2 days at 9am | the day after tomorrow | 后天 | 两天后上午九点
2023-11-30 09:00 <- end of the month | 月底
2023-12-01 09:00 <- Friday 9am | this Friday | Fri, 1 Dec 2023 | the 1st | 2023-12-01 | 这周五 | 下个月1号
2023-12-01 15:53 <- Friday 15:53 | Dec 1 3:53pm | 12月1日下午3点53分 | 二〇二三年十二月一日 15:53
2023-12-04 09:00 <- next Monday | Monday 9am | Monday at 9 | next week | a week from today | 下周一
2023-12-06 15:15 <- next Wednesday at 3:15 | 下周三下午三点一刻 | 下个星期三15:15
2023-11-28 23:59 <- end of tomorrow | the end of the day tomorrow
2023-11-28 07:00 <- tomorrow early morning at 7:00 | 大约明天早上七点
2023-11-28 16:40:50 <- 明天16时40分50秒
2023-12-01 09:00 <- Friday 9 | the first Friday of next month | start of next month | 下个月第一个周五
2023-12-13 09:00 <- Wednesday 13 | on the 13 | next month 13 | the thirteenth | second Wednesday of December
2023-12-13 15:00 <- Wednesday 13 at 3pm | Wed 13 15:00
2023-12-31 09:00 <- end of December | end of the year | the last Sunday in December | 12月底
2024-03-22 09:00 <- March twenty second | the twenty-second of March
2024-03-24 15:00 <- March twenty fourth at 3pm
2023-12-04 17:00 <- this coming Monday at 5pm
2023-12-25 09:00 <- 25/12 | 12/25/2023 | 25.12.2023 | December 25th
2024-02-29 09:00 <- feb 29 | 明年2月29日
2027-01-02 08:00 <- 2027-01-02T08:00 | 2027-01-02 08:00:00 | 2027-01-02T07:00:00Z | 2027-01-02T15:00:00.000+08:00
"""
REPEATING = """
0 8 * * 1-5 <- every weekday at 8 | every mon-fri 8am | 0 8 * * 1-5 | 工作日早上八点 | 每周一到周五8点
30 19 * * * <- every day at 7:30pm | daily 19:30 | each evening at 7:30 | 每晚七点半
0 8 * * * <- every morning at 8 | 每天早上8点 | 天天8点
0 9 * * 1 <- Mondays at 9 | every week on Monday | 每周一9点 | 每个星期一上午9点 | every Monday 9 | every week
0 9 * * 5 <- 每个周五 | 每个礼拜五
0 9 * * 0 <- 每周天 | 每周周日
0 9 * * 1#1 <- the first Monday of every month | every first Monday of the month | 每月第一个周一
0 9 * * 5L <- the last Friday of each month | 每个月的最后一个星期五
0 9 1 1 1 <- 0 9 1 1 1
0 9 L 2 * <- every year on February 29
0 8 * * 1,3,5 <- every Mon, Wed and Fri at 8 | 每周一三五八点 | 每周一周三周五8点
0 10 * * 0,6 <- every weekend at 10 | 每周六、周日上午10点
0 0 * * 6 <- every Friday at midnight
*/30 * * * * <- every 30 minutes | every half hour | 每半小时 | 每隔30分钟
0 */2 * * * <- every 2 hours | every 120 minutes | 每两小时
0 12 15 * * <- on the 15th of every month at noon | 每个月15号中午
0 9 L * * <- the last day of every month | 每月最后一天 | every month on the 31st
0 9 8 3 * <- every year on March 8 | 每年3月8日
"""
RULES = """
11-28 08:00, 11-30 08:00, 12-02 08:00 <- 每隔一天早上8点 | 每两天早上8点 | every other day at 8 | every 2nd day at 8
12-01 09:00, 12-15 09:00 <- every 2 weeks on Friday
12-01 09:00, 12-15 09:00, 12-29 09:00 <- every other Friday | every two Fridays | 每两周的周五 | 隔周周五
12-11 09:00, 12-25 09:00, 01-08 09:00 <- every two weeks | fortnightly | 每两周 | 每隔一周
12-08 15:00, 12-22 15:00, 01-05 15:00 <- every 2 weeks starting next Friday at 3pm | 从下周五开始每两周下午3点
12-04 08:00, 12-05 08:00, 12-06 08:00 <- every day at 8 starting next Monday
11-30 09:00, 12-30 09:00, 01-30 09:00, 02-29 09:00, 03-30 09:00 <- every month on the 30th | 每月30号
12-05 09:00, 03-05 09:00, 06-05 09:00 <- every 3 months on the 5th | quarterly on the 5th | 每三个月5号
11-27 11:45, 11-27 13:15, 11-27 14:45 <- every 90 minutes | every 1.5 hours | 每一个半小时
11-27 17:00, 11-27 22:00, 11-28 03:00 <- every 5 hours starting at 5pm
"""
REFUSED = """
has passed <- yesterday | today 9am | 2 hours ago | last Friday | 2020-01-01T00:00Z | in 0 minutes | 昨天 | 今天早上8点
name the month <- 01/02/2027 | 3/4
am or pm <- tomorrow at 6 | every day at 6:30 | 明天6点
Cannot read <- tomorrow at 8 maybe | 5pm EST | 5-6pm | in 5 | soon | 12.25 | 明天8点开会 | 元旦 | every 3 weekdays
more than one time <- tomorrow today | 5pm 6pm | one a day | in 2 hours at 5pm
several days <- Monday and Friday
is a Friday <- Thursday 1 December
no such <- feb 30 | 2027-13-01 | 2027-01-01T25:00 | in 99999999999999 days | 13月1日
not a time of day <- 25:00 | 17:00 am | 下午9点 | 3pm in the morning
100 years <- 9999-01-01T00:00
cannot repeat <- every second | every Friday the 13th | every Friday 13 | every 7 minutes on Monday | every 0 days
day or the hour <- Friday 1 | 15
is a Wednesday <- Thursday 13
Name the month <- first Friday | every 2nd Tuesday
add the day <- March | in March at 5pm
give the hour <- early morning
每2天 <- 每隔两天 | 每隔3周
no time <- | at | the
"""


@pytest.mark.parametrize(("phrase", "expected"), table(ONCE))
def test_a_moment_is_read_as_people_mean_it(phrase, expected):
    assert when.parse(phrase, MONDAY, WARSAW) == when.When(local(expected))


@pytest.mark.parametrize(("phrase", "expected"), table(REPEATING))
def test_a_repeat_becomes_cron(phrase, expected):
    assert when.parse(phrase, MONDAY, WARSAW).cron == expected


@pytest.mark.parametrize(("phrase", "expected"), table(RULES))
def test_a_repeat_that_cron_cannot_keep_is_kept_by_a_rule(phrase, expected):
    timing = when.parse(phrase, MONDAY, WARSAW)
    moments = [timing.at]
    for _ in range(expected.count(",")):
        moments.append(timing.following(moments[-1], WARSAW))
    assert ", ".join(f"{moment.astimezone(WARSAW):%m-%d %H:%M}" for moment in moments) == expected


@pytest.mark.parametrize(
    ("phrase", "after", "expected"),
    [
        ("every other Friday", "2024-03-29 10:00", "2024-04-05 09:00"),  # the clocks change between the two
        ("every month on the 30th", "2125-02-01 00:00", "2125-02-28 09:00"),
        ("every 7 minutes", "2093-11-27 10:15", "2093-11-27 10:16"),
    ],
)
def test_a_rule_keeps_its_rhythm_however_old_it_is(phrase, after, expected):
    assert when.parse(phrase, MONDAY, WARSAW).following(local(after), WARSAW) == local(expected)


@pytest.mark.parametrize(("phrase", "reason"), table(REFUSED))
def test_what_is_not_wholly_understood_is_refused_with_a_reason(phrase, reason):
    with pytest.raises(Refused, match=reason):
        when.parse(phrase, MONDAY, WARSAW)


@pytest.mark.parametrize("now", ["2024-03-30 23:00", "2024-10-26 23:00"])
@pytest.mark.parametrize(("phrase", "hours"), [("in 5 hours", 5), ("in 1 day", 24)])
def test_a_duration_is_elapsed_time_across_a_clock_change(now, phrase, hours):
    assert when.parse(phrase, local(now), WARSAW).at - local(now) == timedelta(hours=hours)


def test_tonight_in_the_small_hours_is_the_night_under_way():
    assert when.parse("tonight at 1", local("2023-11-28 00:20"), WARSAW).at == local("2023-11-28 01:00")


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [("5 pm", "2023-12-01 17:00"), ("9", "2023-12-01 21:00"), ("Saturday", "2023-12-02 20:30")],
)
def test_moving_a_moment_keeps_whatever_is_not_said(phrase, expected):
    assert when.parse(phrase, MONDAY, WARSAW, when.When(local("2023-12-01 20:30"))).at == local(expected)


@pytest.mark.parametrize(("phrase", "expected"), [("5 pm", "0 17 * * 1-5"), ("every Sunday", "30 8 * * 0")])
def test_moving_a_repeat_keeps_whatever_is_not_said(phrase, expected):
    assert when.parse(phrase, MONDAY, WARSAW, when.from_cron("30 8 * * 1-5", MONDAY, WARSAW)).cron == expected


@pytest.mark.parametrize(
    ("day", "expected"),
    [("2024-03-31", ["31 03:00+0200", "01 02:30+0200"]), ("2024-10-27", ["27 02:30+0200", "28 02:30+0100"])],
)
def test_a_skipped_or_repeated_hour_fires_once(day, expected):
    first = cron.following("30 2 * * *", local(day), WARSAW)
    second = cron.following("30 2 * * *", first, WARSAW)
    assert [f"{moment.astimezone(WARSAW):%d %H:%M%z}" for moment in (first, second)] == expected


def test_the_second_pass_of_a_repeated_hour_does_not_fire_again():
    assert cron.following("30 2 * * *", local("2024-10-27 02:10").replace(fold=1), WARSAW) == local("2024-10-28 02:30")


@pytest.mark.parametrize("expression", ["0 0 30 2 *", "0 0 */20 2 1#5", "* * * * * *", "61 * * * *", "@daily"])
def test_an_impossible_cron_is_refused(expression):
    with pytest.raises(Refused, match="cron expression"):
        when.from_cron(expression, MONDAY, WARSAW)


WORDS = sorted(
    {word for phrase, _ in table(ONCE) + table(REPEATING) + table(RULES) + table(REFUSED) for word in phrase.split()}
)
HAN = sorted({character for word in WORDS for character in word if not character.isascii()})


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from(WORDS), max_size=4).map(" ".join) | st.text([*HAN, *"0139"], max_size=7) | st.text(),
    st.sampled_from([None, when.When(local("2023-12-01 20:30")), when.When(local("2023-11-28 08:00"), "0 8 * * *")]),
)
def test_any_text_gives_a_future_time_or_a_refusal(text, moving):
    with suppress(Refused):
        assert when.parse(text, MONDAY, WARSAW, moving).at > MONDAY.astimezone(UTC)
