"""A phrase that repeats: as a cron expression where cron keeps it exactly, and otherwise as a recurrence rule."""

from calendar import monthrange
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from assistant import recurrence
from assistant.when import clock, once
from assistant.when.phrase import TIME_OF_DAY, WEEKDAYS, Phrase, Unreadable
from jarvis_project.errors import Refused

CYCLES = {"minute": 60, "hour": 24}
SHORTEST_MONTH = 28
LEAP_YEAR = 2000


class Repeat(NamedTuple):
    cron: str = ""
    rule: str = ""


class Irregular(Refused):
    def __init__(self) -> None:
        super().__init__(
            'A reminder cannot repeat like that: try "every 15 minutes", "every weekday at 8", '
            '"every 2 weeks on Monday 9am", "every month on the 1st" or a cron expression.'
        )


def to_repeat(phrase: Phrase, now: datetime, old: datetime | None = None) -> Repeat:
    """`now` and `old`, a time being moved, are local."""
    count, unit = phrase.every or (1, _implied_unit(phrase))
    dated = (phrase.year, phrase.days_on, phrase.weeks_on, phrase.months_on, phrase.years_on, phrase.elapsed)
    if phrase.utc or any(fact is not None for fact in dated) or not count or unit not in recurrence.FREQUENCIES:
        raise Irregular
    if unit in CYCLES:
        return _interval(phrase, count, unit, now)
    start = once.first_day(phrase.start, now.date()) if phrase.start else now.date()
    at = clock.likeliest(clock.readings(phrase), once.since_midnight(old) if old else None)
    names_days = bool(phrase.weekdays or phrase.day is not None or phrase.month)
    if not names_days:
        start = old.date() if old and count > 1 and not phrase.start else start
        phrase = _on_the_day_of(old.date() if old and not phrase.start else start, phrase, unit)
    _check_days(phrase, count, unit)
    if at.days:  # "Friday at midnight" is the first moment of Saturday
        if phrase.day or phrase.nth:
            raise Irregular
        phrase = replace(phrase, weekdays=tuple((day + 1) % 7 for day in phrase.weekdays))
        start, at = start + timedelta(days=1), at - timedelta(days=1)
    if count == 1 and not phrase.start and (expression := _cron(phrase, at)):
        return Repeat(cron=expression)
    days = _rule_days(phrase)
    if names_days or (unit == "day" and not phrase.start):
        # The count begins at the first day that fits: "every 2 weeks on Monday", said on a Friday, is three days off.
        assert isinstance(now.tzinfo, ZoneInfo)
        each = recurrence.write(datetime.combine(start, time()) + at, 1, unit, days)
        start = recurrence.following(each, now, now.tzinfo).astimezone(now.tzinfo).date()
    return Repeat(rule=recurrence.write(datetime.combine(start, time()) + at, count, unit, days))


def time_fields(time: timedelta) -> str:
    return f"{time.seconds // 60 % 60} {time.seconds // 3600}"


def _implied_unit(phrase: Phrase) -> str:
    if phrase.month:
        return "year"
    if phrase.day is not None or phrase.nth:
        return "month"
    if phrase.weekdays:
        return "week"
    return "day" if phrase.period else ""


def _on_the_day_of(day: date, phrase: Phrase, unit: str) -> Phrase:
    if unit == "week":
        return replace(phrase, weekdays=(day.weekday(),))
    if unit == "day":
        return phrase
    return replace(phrase, day=day.day, month=day.month if unit == "year" else None)


def _check_days(phrase: Phrase, count: int, unit: str) -> None:
    if unit in ("day", "week"):
        fits = (phrase.day, phrase.nth, phrase.month) == (None, None, None)
        fits = fits and not (unit == "day" and count > 1 and phrase.weekdays)
    else:
        by_date = phrase.day is not None and not phrase.weekdays and not phrase.nth
        by_weekday = phrase.day is None and len(phrase.weekdays) == 1 and bool(phrase.nth)
        fits = (by_date or by_weekday) and bool(phrase.month) == (unit == "year")
    if not fits:
        raise Irregular
    if phrase.day not in (None, -1, *range(1, _longest_month(phrase) + 1)):
        raise Unreadable("The calendar has no such date")


def _longest_month(phrase: Phrase) -> int:
    return monthrange(LEAP_YEAR, phrase.month or 1)[1]


def _may_be_missing(phrase: Phrase) -> bool:
    """Is its day one that some month lacks? That month's last day stands in for it."""
    return (phrase.day or 0) > SHORTEST_MONTH and phrase.month in (None, 2)


def _cron(phrase: Phrase, at: timedelta) -> str:
    day: int | str = phrase.day or "*"
    if phrase.day == -1 or (_may_be_missing(phrase) and phrase.day == _longest_month(phrase)):
        day = "L"
    elif _may_be_missing(phrase):
        return ""
    nth = {None: "", -1: "L"}.get(phrase.nth, f"#{phrase.nth}")
    return f"{time_fields(at)} {day} {phrase.month or '*'} {_weekdays(phrase)}{nth}"


def _rule_days(phrase: Phrase) -> str:
    parts = [f"BYMONTH={phrase.month}"] if phrase.month else []
    if phrase.weekdays:
        parts.append("BYDAY=" + ",".join(f"{phrase.nth or ''}{WEEKDAYS[day][:2].upper()}" for day in phrase.weekdays))
    elif phrase.day and _may_be_missing(phrase):
        parts += ["BYMONTHDAY=" + ",".join(map(str, range(SHORTEST_MONTH, phrase.day + 1))), "BYSETPOS=-1"]
    elif phrase.day:
        parts.append(f"BYMONTHDAY={phrase.day}")
    return ";".join(parts)


def _interval(phrase: Phrase, count: int, unit: str, now: datetime) -> Repeat:
    if unit == "minute" and count % 60 == 0:
        count, unit = count // 60, "hour"
    if phrase.day is not None or phrase.month or phrase.nth or (clock.is_given(phrase) and not phrase.start):
        raise Irregular
    # Cron starts counting again each hour or day, so only a divisor keeps an even pace.
    if CYCLES[unit] % count == 0 and not phrase.start:
        step = "*" if count == 1 else f"*/{count}"
        fields = f"{step} *" if unit == "minute" else f"0 {step}"
        return Repeat(cron=f"{fields} * * {_weekdays(phrase)}")
    if phrase.weekdays:
        raise Irregular
    start = now.astimezone(UTC).replace(microsecond=0)
    if phrase.start:
        start = once.to_moment(replace(phrase.start, **{name: getattr(phrase, name) for name in TIME_OF_DAY}), now)
    return Repeat(rule=recurrence.write(start, count, unit))


def _weekdays(phrase: Phrase) -> str:
    days = sorted((day + 1) % 7 for day in phrase.weekdays)
    if len(days) > 2 and days[-1] - days[0] == len(days) - 1:
        return f"{days[0]}-{days[-1]}"
    return ",".join(map(str, days)) or "*"
