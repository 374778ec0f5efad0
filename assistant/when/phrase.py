"""Reads what a phrase says, with no knowledge of today. Every word must be accounted for, and no fact given twice."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from assistant.when.chinese import to_english
from jarvis_project.errors import Refused

LONGEST = 200
HOUR, DAY, WEEK = 3600, 86_400, 604_800


@dataclass(frozen=True)
class Phrase:
    hour: int | None = None
    minute: int = 0  # negative for "ten to five"
    second: int = 0
    twenty_four: bool = False  # written as 09:30, and so not open to a guess
    meridiem: str = ""
    period: str = ""  # morning, noon, afternoon, evening, night or midnight
    utc: bool = False
    could_be_day: bool = False  # the hour is the bare number of "Friday 8"

    year: int | None = None
    month: int | None = None
    day: int | None = None  # -1 is the month's last
    weekdays: tuple[int, ...] = ()  # Monday is 0
    not_today: bool = False  # "the coming Friday", said on a Friday
    nth: int | None = None  # which such weekday of the month; -1 is the last
    days_on: int | None = None
    weeks_on: int | None = None
    months_on: int | None = None
    years_on: int | None = None
    elapsed: float | None = None  # seconds

    repeats: bool = False
    every: tuple[int, str] | None = None
    start: "Phrase | None" = None  # the day from which it repeats

    @property
    def is_duration(self) -> bool:
        return self.elapsed is not None and self == Phrase(elapsed=self.elapsed)


class Unreadable(Refused):
    def __init__(self, why: str) -> None:
        super().__init__(f'{why}: try "in 20 minutes", "Friday 9am", "every weekday at 8" or "2030-01-31 17:00".')


WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
SMALL = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
NUMBERS = {word: value for value, word in enumerate([*SMALL.split(), "eighteen", "nineteen"], 1)}
TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}
RANKS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth"
RANKS += " fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
NTH = {word: value for value, word in enumerate(RANKS.split(), 1)} | {"thirtieth": 30}
TIME_OF_DAY = {"hour", "minute", "second", "twenty_four", "meridiem", "period"}
UNITS = {
    "second": "seconds?|secs?|s",
    "month": "months?",
    "minute": "minutes?|mins?|m",
    "hour": "hours?|hrs?|h",
    "day": "days?|d",
    "week": "weeks?|wks?|w",
    "year": "years?|yrs?",
}
SECONDS = {"second": 1, "minute": 60, "hour": HOUR, "day": DAY, "week": WEEK}

UNIT = f"(?:{'|'.join(UNITS.values())})(?![a-z])"
AMOUNT = rf"(\d+(?:\.\d+)?) ?({UNIT})"
DURATION = rf"\d+(?:\.\d+)? ?{UNIT}(?:(?: and)? ?\d+(?:\.\d+)? ?{UNIT})*"
WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|mon|tues?|weds?|thu|thurs?|fri|sat|sun)\b"
MONTH = r"(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|january|february|march|april|may|june|july|august"
MONTH += r"|september|october|november|december)\b"
ORDINAL = "(?:st|nd|rd|th)"
NOT_A_TIME = r"(?![:.]\d| ?[ap]m\b| oclock)"
BARE = rf"(\d{{1,2}}){NOT_A_TIME}(?![/-]\d| \d\d\b(?!:))"  # a number with nothing to say whether it is an hour or a day

# Spellings are brought to one form first, so that the grammar stays small.
SPELLINGS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"(?<![a-z])([ap])\.m\b\.?", r"\1m"),
    (r"(?<=\d)([ap])\b", r"\1m"),
    (r"o['’ ]?clock", "oclock"),
    (r"[,!?]|(?<!\d)\.(?!\d)|\.$", " "),
    ("@", " at "),
    (r"\s+", " "),
    (r"(?<=\d{4}-\d\d-\d\d )(?=\d:)", "0"),
    (r"\b(tmrw?|tomorow|tommorr?ow)\b", "tomorrow"),
    (r"\b(tonight|tonite)\b", "today night"),
    (r"\bthis (?=morning|afternoon|evening)", "today "),
    (r"\beveryday\b", "every day"),
    (r"\beach\b|\bonce (?:an?|per|every)\b", "every"),
    (r"\bmid[ -](?=day|night)", "mid"),
    (r"\b(morning|afternoon|evening|night)s\b", r"every \1"),
    (r"\bannually\b", "yearly"),
    (r"\bquarterly\b|\bevery quarter\b(?! (?:of )?(?:an )?hour)", "every 3 months"),
    (r"\bfortnightly\b|\bevery fortnight\b", "every 2 weeks"),
    (r"\b(?:on )?alternate\b", "every other"),
    (rf"\bevery other (?={WEEKDAY}|weekend)", "every 2 weeks "),
    (r"\bevery other (?=morning|afternoon|evening|night)", "every 2 days "),
    (r"\bevery (?:other|second) (?=minute|hour|day(?! of)|week\b|month|year)", "every 2 "),
    (rf"\b(twenty|thirty)[ -]?({'|'.join(RANKS.split()[:9])})\b", lambda m: f"{TENS[m[1]] + NTH[m[2]]}th"),
    # "Second" is a unit, except where only a rank can stand.
    (rf"\b(the|{MONTH}) second\b", r"\1 2th"),
    (rf"\bsecond(?= of | {MONTH}| {WEEKDAY} (?:of|in) )", "2th"),
    (rf"\b(?!second)({'|'.join(NTH)})\b", lambda m: f"{NTH[m[1]]}th"),
    (rf"\bevery (\d+){ORDINAL} (?=minute|hour|day(?! of)|week\b|month|year)", r"every \1 "),
    (
        rf"\b({'|'.join(TENS)})(?:[ -]({'|'.join(SMALL.split()[:9])}))?\b",
        lambda m: str(TENS[m[1]] + NUMBERS.get(m[2], 0)),
    ),
    (rf"\b({'|'.join(NUMBERS)})\b", lambda m: str(NUMBERS[m[1]])),
    (r"\b(a )?couple( of)?\b", "2"),
    (rf"\bevery (\d+) (?={WEEKDAY}|weekend)", r"every \1 weeks "),
    (r"\b(a )?quarter (of )?(an )?hour\b", "15 minutes"),
    (r"\b(a )?quarter(?= (past|after|to) )", "15"),
    (r"\bhalf(?= past )", "30"),
    (r"\b(a )?half[ -](an? )?(?=hour|minute)", "0.5 "),
    (r"\ban? (?=second|minute|min|hour|day|week|month|year|fortnight)", "1 "),
    (r"(\d+) fortnights?", lambda m: f"{2 * int(m[1])} weeks"),
    (r"(\d+) and a half (hours?|minutes?)", r"\1.5 \2"),
    (r"(\d+) (hours?|minutes?) and a half", r"\1.5 \2"),
    (r"(?<=every )(\d+)\.5 hours?", lambda m: f"{60 * int(m[1]) + 30} minutes"),
    (r"(?<=hour) on the hour", ""),
    (r"(in \d+ ?(?:hours?|h)) ?(\d\d)$", r"\1 \2 minutes"),
    (
        r"(\d+) (day|week)s? (?:from|after) (today|tomorrow)",
        lambda m: f"day+{int(m[1]) * SECONDS[m[2]] // DAY + (m[3] == 'tomorrow')}",
    ),
    (r"\bend of (?:the )?day(?! after)", "23:59"),
    (rf"\bend of (?=today|tomorrow|(?:the )?day after|(?:this |next )?{WEEKDAY})", "23:59 "),
    (r"\bend of (the|this|next) year\b", r"dec 31 \1 year"),
    (r"\b(?:start|beginning) of (the|next) year\b", "jan 1 next year"),
    (rf"\b(?:start|beginning)(?= of (?:(?:next|every) month|{MONTH}))", "1th"),
]


def _unit(word: str) -> str:
    return next(unit for unit, spellings in UNITS.items() if re.fullmatch(spellings, word))


def _duration(text: str, sign: int = 1) -> dict[str, Any]:
    amounts = [(sign * float(number), _unit(word)) for number, word in re.findall(AMOUNT, text)]
    if all(unit in SECONDS for _, unit in amounts):
        return {"elapsed": sum(number * SECONDS[unit] for number, unit in amounts)}
    months = sum(number * {"month": 1, "year": 12}.get(unit, 0) for number, unit in amounts)
    if any(unit in SECONDS for _, unit in amounts) or months % 1:
        raise Unreadable("Months differ in length, so give whole months, or days")
    return {"months_on": int(months)}


def _clock(match: re.Match[str]) -> dict[str, Any]:
    hour, minute, second, oclock = match.groups()
    if int(minute or 0) > 59 or int(second or 0) > 59:
        raise Unreadable(f"No clock shows {match[0]}")
    padded = hour.startswith("0") or bool(len(hour) == 2 and minute and not oclock)
    return {"hour": int(hour), "minute": int(minute or 0), "second": int(second or 0), "twenty_four": padded}


def _apart(match: re.Match[str]) -> dict[str, Any]:
    raise Refused("每隔两天 is every second day to some people and every third to others: say 每2天 or 每3天.")


def _rank_without_month(match: re.Match[str]) -> dict[str, Any]:
    raise Refused('Name the month, as in "the first Monday of every month" (up to the fourth), or say "every 2 weeks".')


def _weekdays(match: re.Match[str]) -> dict[str, Any]:
    days: list[int] = []
    for through, name in re.findall(rf"(-|to|through|thru)? ?({WEEKDAY})", match[0]):
        last = WEEKDAYS.index(name[:3])
        days += [(days[-1] + n) % 7 for n in range((last - days[-1]) % 7 + 1)] if through else [last]
    return {"weekdays": tuple(sorted(set(days)))} | ({"repeats": True} if "days" in match[0] else {})


def _date(day: str, month: str, year: str | None) -> dict[str, Any]:
    number = int(month) if month.isdigit() else MONTHS.index(month[:3]) + 1
    return {"day": int(day), "month": number} | ({"year": int(year)} if year else {})


def _numeric_date(match: re.Match[str]) -> dict[str, Any]:
    small, large = sorted([match[1], match[2]], key=int)
    if int(small) < int(large) <= 12:
        raise Refused(f'"{match[0]}" could be day first or month first: name the month, or write it as 2030-01-31.')
    return _date(large, small, match[3])


# The first rule that matches at a position wins, so the longer readings come first.
GRAMMAR: list[tuple[str, Callable[[re.Match[str]], dict[str, Any]]]] = [
    (rf"every (?:(\d+) ?)?({UNIT})", lambda m: {"repeats": True, "every": (int(m[1] or 1), _unit(m[2]))}),
    (r"(hour|dai|week|month|year)ly", lambda m: {"repeats": True, "every": (1, m[1].replace("dai", "day"))}),
    (r"apart", _apart),
    (rf"every(?! {BARE}\b)", lambda m: {"repeats": True}),
    (r"(?:starting|beginning)(?: from)?|from(?= today| tomorrow| next)", lambda m: {"start": True}),
    (
        rf"(?:([1-4]){ORDINAL}|last)(?= {WEEKDAY} (?:of|in) )|nth=(-1|[1-4])",
        lambda m: {"nth": int(m[1] or m[2] or -1)},
    ),
    (r"(?:week|work|working |business )days?", lambda m: {"repeats": True, "weekdays": (0, 1, 2, 3, 4)}),
    (r"weekend(s?)", lambda m: {"weekdays": (5, 6)} | ({"repeats": True} if m[1] else {})),
    (
        r"(\d{1,2})(?: minutes?| mins?)? (past|after|to) (\d{1,2})(?: oclock)?",
        lambda m: {"hour": int(m[3]), "minute": -int(m[1]) if m[2] == "to" else int(m[1])},
    ),
    (rf"({DURATION}) ago", lambda m: _duration(m[1], -1)),
    (rf"(?<!at )(?:in |after |\+)?(?:about )?({DURATION})(?: from now| later|'? time)?", lambda m: _duration(m[1])),
    (r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})", lambda m: _date(m[3], m[2], m[1])),
    (r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})", _numeric_date),
    (r"(\d{1,2})/(\d{1,2})()", _numeric_date),
    (rf"({MONTH}) (?:the )?(\d{{1,2}}){ORDINAL}?\b{NOT_A_TIME}(?: (\d{{4}}))?", lambda m: _date(m[2], m[1], m[3])),
    (rf"(\d{{1,2}}){ORDINAL}? (?:of )?({MONTH})(?: (\d{{4}}))?", lambda m: _date(m[1], m[2], m[3])),
    (rf"[1-5]{ORDINAL} {WEEKDAY}", _rank_without_month),
    (rf"(\d{{1,2}}){ORDINAL}(?: day)?", lambda m: {"day": int(m[1])}),
    (rf"last day|end(?= of (?:(?:the|this|next|every) month|{MONTH}))", lambda m: {"day": -1}),
    (r"month=(\d+)", lambda m: {"month": int(m[1])}),
    (
        rf"(?:in )?({MONTH})(?: (\d{{4}}))?",
        lambda m: {"month": MONTHS.index(m[1][:3]) + 1} | ({"year": int(m[2])} if m[2] else {}),
    ),
    (r"(?:of|in) the month", lambda m: {"of_the_month": True}),
    (r"day after tomorrow", lambda m: {"days_on": 2}),
    (r"yesterday|today|tomorrow", lambda m: {"days_on": ["yesterday", "today", "tomorrow"].index(m[0]) - 1}),
    (r"(day|week|month|year)\+(\d+)", lambda m: {f"{m[1]}s_on": int(m[2])}),
    (r"(this|the|next) (week|month|year)", lambda m: {f"{m[2]}s_on": int(m[1] == "next")}),
    (rf"(next|last)(?= {WEEKDAY}| weekend)", lambda m: {"weeks_on": 1 if m[1] == "next" else -1}),
    (rf"{WEEKDAY}(?: ?(?:-|to|through|thru|and|&|/)? ?{WEEKDAY})*", _weekdays),
    (rf"(?:(?<=\bthe )|(?<=\bon )){BARE}", lambda m: {"day": int(m[1])}),
    (rf"(?<!\bat )(?<!\bby )(?<!around )(?<!about ){BARE}", lambda m: {"number": m[1]}),
    (r"(\d{1,2})(?::(\d\d)(?::(\d\d))?)?( oclock)?(?![./-]\d| \d\d\b)", _clock),
    # 9.30 and 9 30 could be dates, unless the words around them make them a time.
    (r"(?:(?<=at )|(?<=today )|(?<=tomorrow )|(?=[\d. ]+[ap]m))(\d{1,2})[. ]?(\d\d)()()", _clock),
    (r"[ap]m", lambda m: {"meridiem": m[0]}),
    (r"morning|afternoon|evening|night|noon|midday|midnight", lambda m: {"period": m[0].replace("midday", "noon")}),
    (r"(?:early|late)(?= (?:in the |at )?(?:morning|afternoon|evening|night))", lambda m: {"needs_hour": True}),
    (rf"coming(?= {WEEKDAY})", lambda m: {"not_today": True}),
    (r"utc|gmt", lambda m: {"utc": True}),
    (
        r"at|on|in(?= the| every| (?:this|next) month)|the|of|this|coming|by|around|about|sharp|please|remind me",
        lambda m: {},
    ),
]
# A rule ends where a word or a number ends; "9am" is a number and then a word.
END = r"(?:(?<=\d)(?!\d)|(?<!\d)(?![a-z\d]))"


def _spelled(text: str) -> str:
    text = unicodedata.normalize("NFKC", text)
    if len(text) > LONGEST:  # one character can stand for eighteen
        raise Unreadable("That is too long to be a time")
    text = to_english(text.lower())
    for pattern, replacement in SPELLINGS:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def _facts_at(text: str, position: int) -> tuple[dict[str, Any], int]:
    for pattern, meaning in GRAMMAR:
        match = re.compile(f"(?:{pattern}){END}").match(text, position)
        if match:
            return meaning(match), match.end()
    raise Unreadable(f'Cannot read "{text[position:].split()[0]}" as part of a time')


def read(text: str) -> Phrase:
    text, position = _spelled(text), 0
    said: dict[str, Any] = {}
    start: dict[str, Any] = {}
    in_start = False  # the dates after "starting" say when a repeat begins, and not on which days it falls
    while position < len(text):
        facts, position = _facts_at(text, position)
        in_start = "start" in facts or (in_start and "repeats" not in facts)
        into = start if in_start and not facts.keys() & {"start", *TIME_OF_DAY} else said
        if facts.keys() & into.keys() - {"repeats"}:
            raise Unreadable("That names more than one time")
        into |= facts
        position += text.startswith(" ", position)
    if not said:
        raise Unreadable("That names no time")
    if "start" in said:
        if "repeats" not in said:
            raise Unreadable("Only a repeat has a start")
        said["start"] = _settled(start)
    return _settled(said)


def _settled(said: dict[str, Any]) -> Phrase:
    """Some words can be understood only beside the rest."""
    if said.pop("of_the_month", False):
        if "repeats" in said:
            said.setdefault("every", (1, "month"))
        elif "months_on" in said or "month" in said:
            raise Unreadable("That names more than one time")
    if "number" in said:
        number = said.pop("number")
        said |= _number(number, said)
    if said.pop("needs_hour", False) and "hour" not in said:
        raise Refused("Say how early or late: give the hour.")
    return Phrase(**said)


def _number(number: str, said: dict[str, Any]) -> dict[str, Any]:
    """A bare number is the day in "Wednesday 13" and "next month 5", and the hour in "tomorrow 8" and "Friday 9"."""
    if not said and int(number) > 12:
        raise Refused(f'{number} could be the day or the hour: add "the" or "at" before it.')
    if not said.keys() & {"day", "nth"}:
        in_month = "months_on" in said or "month" in said or said.get("every", (1, ""))[1] == "month"
        one_weekday = len(said.get("weekdays", ())) == 1
        if in_month or (one_weekday and ("hour" in said or int(number) > 12)):
            return {"day": int(number)}
        if one_weekday and "meridiem" not in said:
            return {"hour": int(number), "twenty_four": number.startswith("0"), "could_be_day": True}
    if "hour" in said or "elapsed" in said:
        raise Unreadable("That names more than one time")
    return {"hour": int(number), "twenty_four": number.startswith("0")}
