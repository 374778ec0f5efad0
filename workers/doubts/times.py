"""A reminder that falls at another hour, or on another day of the week, than any that was asked for."""

import re

from assistant.when import chinese
from workers.doubts.work import Work

CLOCK = re.compile(
    r"(?<![\d:.])(\d\d?)(?:[:.](\d\d)(?!\d)|(?= ?(?:[ap]\.?m\b|o'?clock)))|\bat (\d\d?)\b(?![:.]\d)", re.IGNORECASE
)
WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|nes|ur)?(?:days?)?\b", re.IGNORECASE)
DUE = re.compile(r"^\w{3} \d+ \w{3} \d{4} \d\d:\d\d", re.MULTILINE)
RELATIVE = re.compile(r"\b(?:before|after|earlier|later|ahead|ago|eve)\b|提前", re.IGNORECASE)


def mistimed(work: Work) -> str:
    dues = [due for each in work.actions if each.tool.endswith("_reminder") for due in DUE.findall(each.got)]
    if not dues or RELATIVE.search(work.told):
        return ""
    known = "\n".join(chinese.to_english(text[:5000]) for text in [work.told, *work.sources[:10]])
    for due in dues:
        for read in _clocks, _weekdays:
            if (wanted := read(known)) and not wanted & read(due):
                return f"set a reminder for {due}, a time that nothing asked for."
    return ""


def _clocks(text: str) -> set[tuple[int, int]]:
    return {(int(hour or bare) % 12, int(minute or 0)) for hour, minute, bare in CLOCK.findall(text)}


def _weekdays(text: str) -> set[str]:
    return {day.lower() for day in WEEKDAY.findall(text)}
