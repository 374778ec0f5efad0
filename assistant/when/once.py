"""A phrase that names one moment, placed on the calendar."""

from calendar import monthrange
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta

from dateutil.relativedelta import relativedelta, weekday

from assistant.when import clock
from assistant.when.phrase import DAY, Phrase, Unreadable
from jarvis_project.errors import Refused


def to_moment(phrase: Phrase, now: datetime, old: datetime | None = None) -> datetime:
    """The first reading still to come, or else a past one. `now` and `old`, a time being moved, are local."""
    if phrase.is_duration:
        return now.astimezone(UTC) + timedelta(seconds=phrase.elapsed or 0)
    if phrase.utc:
        now, old = now.astimezone(UTC), None
    days = _days(phrase, now.date())
    if days is None and not clock.is_given(phrase):
        raise Unreadable("That names no time")
    if phrase.could_be_day and phrase.hour and _is_also_a_date(phrase, now.date()):
        raise Refused(f'{phrase.hour} could be the day or the hour: add "the" or "at" before it.')
    if days is None:
        days = [old.date()] if old else [now.date() + timedelta(days=n) for n in (-1, 0, 1)]
    elif phrase.days_on == 0 and phrase.period in ("night", "midnight"):
        days = [now.date() - timedelta(days=1), *days]  # in the small hours, "tonight" began yesterday
    # Lazily, so that a day which is never reached is not refused as ambiguous.
    for day in days:
        for offset in _times(phrase, day, now, old):
            moment = (datetime.combine(day, time(), now.tzinfo) + offset).replace(fold=now.fold).astimezone(UTC)
            if moment > now:
                return moment
    return moment


def first_day(phrase: Phrase, today: date) -> date:
    """The first day that it could mean, from today on."""
    for day in _days(phrase, today) or [today]:
        if day >= today:
            return day
    raise Refused("That day has passed: give a later one.")


def since_midnight(moment: datetime) -> timedelta:
    return timedelta(hours=moment.hour, minutes=moment.minute)


def _is_also_a_date(phrase: Phrase, today: date) -> bool:
    """Is the coming 8th a Friday, for "Friday 8"?"""
    return first_day(Phrase(day=phrase.hour), today).weekday() in phrase.weekdays


def _times(phrase: Phrase, day: date, now: datetime, old: datetime | None) -> list[timedelta]:
    if old and not clock.is_given(phrase):
        return [since_midnight(old)]
    times = clock.readings(phrase)
    if old:
        return [clock.likeliest(times, since_midnight(old))]
    # "At 8" is the next 8 on the clock, but "Monday at 8", said on a Monday noon, is not that evening.
    soonest = day <= now.date() and not phrase.weekdays and phrase.day is None
    return times if soonest else [clock.likeliest(times)]


def _days(phrase: Phrase, today: date) -> list[date] | None:
    """The days it could mean, in order; None if it names no day."""
    counted = [phrase.elapsed, phrase.days_on, phrase.weeks_on, phrase.months_on, phrase.years_on]
    if len(counted) - counted.count(None) > 1 or (phrase.elapsed or 0) % DAY:
        raise Unreadable("That names more than one time")
    if phrase.nth is not None:
        return _nth_weekdays(phrase, today)
    if phrase.month is not None and phrase.day is None:
        raise Refused("That names a month: add the day.")
    days = _dated(phrase, today) if phrase.day is not None else _counted(phrase, today)
    if days is None or not phrase.weekdays:
        return days
    if len(phrase.weekdays) > 1 and phrase.weekdays != (5, 6):
        raise Refused('That names several days: name one, or begin with "every".')
    # A weekday beside a date only confirms it. It must not pick some later month in which the two agree.
    if phrase.day is not None:
        days = [day for day in days if day >= today][:1] or days
    agreeing = [day for day in days if day.weekday() in phrase.weekdays]
    if agreeing:
        return agreeing
    raise Refused(f"{days[0]:%Y-%m-%d} is a {days[0]:%A}: give the date or the weekday alone.")


def _counted(phrase: Phrase, today: date) -> list[date] | None:
    if phrase.years_on is not None or phrase.months_on is not None:
        first = _month(today, (phrase.months_on or 0) + 12 * (phrase.years_on or 0))
        return [first.replace(day=min(today.day, monthrange(first.year, first.month)[1]))]
    if phrase.elapsed is not None:
        return [today + timedelta(days=phrase.elapsed // DAY)]
    if phrase.days_on is not None:
        return [today + timedelta(days=phrase.days_on)]
    if phrase.weeks_on is not None:
        monday = today + timedelta(weeks=phrase.weeks_on, days=-today.weekday())
        return [monday + timedelta(days=day) for day in phrase.weekdays or [today.weekday()]]
    return [today + timedelta(days=n) for n in range(int(phrase.not_today), 8)] if phrase.weekdays else None


def _nth_weekdays(phrase: Phrase, today: date) -> list[date]:
    if len(phrase.weekdays) != 1 or (phrase.day, phrase.elapsed, phrase.days_on, phrase.weeks_on) != (None,) * 4:
        raise Unreadable("That names more than one time")
    nth = weekday(phrase.weekdays[0], phrase.nth)
    # Counted forwards from the 1st, or backwards from the last day.
    ends = _dated(replace(phrase, day=-1 if phrase.nth == -1 else 1), today)
    return [end + relativedelta(weekday=nth) for end in ends]


def _dated(phrase: Phrase, today: date) -> list[date]:
    if phrase.months_on is not None:
        months = [_month(today, phrase.months_on)]
    else:
        months = [_month(today, n) for n in range(96 if phrase.month else 3)]  # 29 February can be eight years off
    year = phrase.year if phrase.years_on is None else today.year + phrase.years_on
    if year is not None:
        months = [date(year, month, 1) for month in range(1, 13) if month == phrase.month]
    days = []
    for first in months:
        length = monthrange(first.year, first.month)[1]
        day = length if phrase.day == -1 else phrase.day or 0
        if phrase.month in (None, first.month) and 1 <= day <= length:
            days.append(first.replace(day=day))
    if (phrase.elapsed, phrase.days_on, phrase.weeks_on) != (None, None, None):  # "tomorrow, the 28th"
        days = [day for day in _counted(phrase, today) or [] if day in days]
    if not days:
        raise Unreadable("The calendar has no such date")
    return days


def _month(today: date, months_on: int) -> date:
    year, month = divmod(12 * today.year + today.month - 1 + months_on, 12)
    return date(year, month + 1, 1)
