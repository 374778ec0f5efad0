"""Times and days that nothing gave."""

import re

from assistant.when import chinese
from texts.display import some
from workers.verification.doubts.work import Work

CLOCK = re.compile(
    r"(?:(?P<part>morning|afternoon|evening|night|noon|am)\s+)?(?<![\d:.])"
    r"(?:(?P<hour>\d\d?)(?:(?::|\.(?=\d\d ?[ap]m))(?P<minute>\d\d)(?!\d)|(?= ?(?:[ap]\.?m\b|o'?clock)))"
    r"|(?<=\bat )(?P<bare>\d\d?)\b(?![:.]\d))(?: ?(?P<half>[ap])\.?m\b)?",
    re.IGNORECASE,
)
WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|nes|ur)?(?:days?)?\b", re.IGNORECASE)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DAY = re.compile(rf"\b(\d\d?)(?:st|nd|rd|th| {_MONTH})\b|\b{_MONTH} (\d\d?)\b|\d{{4}}-\d\d?-(\d\d?)", re.IGNORECASE)
DUE = re.compile(r"^\w{3} \d+ \w{3} \d{4} \d\d:\d\d", re.MULTILINE)
RELATIVE = re.compile(
    r"\b(?:before|after|earlier|later|ahead|ago|minutes?|hours?|zone|time in)\b|提前|分钟|小时|推迟", re.IGNORECASE
)
LONGEST, MOST_SOURCES = 5000, 10


def mistimed(work: Work) -> str:
    """A reminder at another hour, or on another day, than any that was asked for."""
    dues = _dues(work)
    if not dues or RELATIVE.search(work.told):
        return ""
    known = _known(work)
    clocks = set().union(*_clocks(known).values())
    days = {day.lower() for day in WEEKDAY.findall(known)} | {int("".join(day)) for day in DAY.findall(known)}
    for due in dues:
        weekday, day, *_, clock = due.split()
        is_on_a_day_named = (
            not days or {weekday.lower(), int(day)} & days or re.search("tomorrow|to(?:day|night)", known)
        )
        if not is_on_a_day_named or (clocks and _minutes(clock) not in clocks):
            return f"set a reminder for {due}, a time that nothing asked for."
    return ""


def unsourced(work: Work) -> str:
    """A time of day, written or reported, that is none of those in the sources."""
    if not work.sources or sum(map(len, work.sources)) > LONGEST:
        return ""
    stated = _clocks(chinese.to_english("\n".join([*work.written, work.summary])[:LONGEST]))
    if not stated or RELATIVE.search(f"{work.told}\n{work.summary}"):
        return ""
    known = set().union(*_clocks("\n".join([_known(work), *_dues(work)])).values())
    lacking = [text for text, readings in stated.items() if not readings & known]
    return f"gives the time {some(lacking)}, which is in no source." if lacking and known else ""


def _dues(work: Work) -> list[str]:
    made = [each for each in work.actions if each.tool in ("create_reminder", "change_reminder")]
    latest = {each.got.partition("\n")[0]: each.got for each in made}  # by the reminder's id
    return [due for got in latest.values() for due in DUE.findall(got)]


def _known(work: Work) -> str:
    return "\n".join(chinese.to_english(text[:LONGEST]) for text in [work.told, *work.sources[:MOST_SOURCES]])


def _minutes(clock: str) -> int:
    hour, minute = clock.split(":")
    return 60 * int(hour) + int(minute)


def _clocks(text: str) -> dict[str, set[int]]:
    """What each could mean, in minutes since midnight."""
    found = {"noon": {720}} if "noon" in text.replace("afternoon", "") else {}
    for clock in CLOCK.finditer(text):
        hour, said = clock["hour"] or clock["bare"], (clock["half"] or clock["part"] or "").lower()
        if said:
            halves = [0] if said in ("a", "am", "morning") else [12]
        else:
            halves = [12] if int(hour) > 12 else [0] if hour.startswith("0") else [0, 12]
        name = clock[0].replace("oclock", "").strip()
        found[name] = {60 * (int(hour) % 12 + half) + int(clock["minute"] or 0) for half in halves}
    return found
