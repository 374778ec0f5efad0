"""A phrase that repeats, as a cron expression."""

from datetime import timedelta

from assistant.when import clock
from assistant.when.phrase import Phrase
from orchestration.rules.errors import Refused

CYCLES = {"minute": 60, "hour": 24}


class Irregular(Refused):
    def __init__(self) -> None:
        super().__init__(
            'A reminder cannot repeat like that: try "every 15 minutes", "every weekday at 8", "every Monday 9am", '
            '"every month on the 1st" or a cron expression.'
        )


def to_cron(phrase: Phrase, near: timedelta | None = None) -> str:
    count, unit = phrase.every or (1, "")
    once = (phrase.year, phrase.days_on, phrase.weeks_on, phrase.months_on, phrase.years_on, phrase.elapsed)
    if phrase.utc or any(fact is not None for fact in once):
        raise Irregular
    if unit in CYCLES:
        return _interval(phrase, count, unit)
    needed = {"day": True, "week": phrase.weekdays, "month": phrase.day, "year": phrase.day and phrase.month}
    needed[""] = phrase.weekdays or phrase.day or phrase.period
    # Cron would fire on either the date or the weekday, where the words ask for both.
    both = phrase.day is not None and (phrase.weekdays or unit == "day")
    if count != 1 or both or not needed.get(unit):
        raise Irregular
    time = clock.likeliest(clock.readings(phrase), near)
    if time.days and phrase.day:
        raise Irregular
    day = "L" if phrase.day == -1 else phrase.day or "*"
    return f"{time_fields(time)} {day} {phrase.month or '*'} {_weekdays(phrase, time.days)}"


def time_fields(time: timedelta) -> str:
    return f"{time.seconds // 60 % 60} {time.seconds // 3600}"


def _interval(phrase: Phrase, count: int, unit: str) -> str:
    if unit == "minute" and count and count % 60 == 0:
        count, unit = count // 60, "hour"
    # Cron starts counting again each hour or day, so only a divisor keeps an even pace.
    if not count or CYCLES[unit] % count or clock.is_given(phrase) or phrase.day or phrase.month:
        raise Irregular
    step = "*" if count == 1 else f"*/{count}"
    return f"{step} * * * {_weekdays(phrase)}" if unit == "minute" else f"0 {step} * * {_weekdays(phrase)}"


def _weekdays(phrase: Phrase, days_later: int = 0) -> str:
    days = sorted((day + 1 + days_later) % 7 for day in phrase.weekdays)
    if len(days) > 2 and days[-1] - days[0] == len(days) - 1:
        return f"{days[0]}-{days[-1]}"
    return ",".join(map(str, days)) or "*"
