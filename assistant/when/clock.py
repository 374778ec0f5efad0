"""The time of day that a phrase means, as a distance from the midnight that starts the day it names."""

from datetime import timedelta

from assistant.when.phrase import Phrase, Unreadable
from jarvis_project.errors import Refused

USUAL_HOUR = {"": 9, "morning": 9, "noon": 12, "afternoon": 15, "evening": 19, "night": 20, "midnight": 24}
# A night runs on into the next day: "tonight at 1" is hour 25.
HOURS = {
    "": range(25),
    "morning": range(12),
    "noon": range(11, 15),
    "afternoon": range(12, 20),
    "evening": range(16, 25),
    "night": range(18, 30),
    "midnight": range(22, 30),
}


def is_given(phrase: Phrase) -> bool:
    return phrase.hour is not None or bool(phrase.period or phrase.meridiem)


def readings(phrase: Phrase) -> list[timedelta]:
    """One time of day, or both of a bare "at 8", earlier first."""
    hours = _hours(phrase)
    if not hours or abs(phrase.minute) > 59:
        raise Unreadable("That is not a time of day")
    return [timedelta(hours=hour, minutes=phrase.minute, seconds=phrase.second) for hour in hours]


def likeliest(times: list[timedelta], near: timedelta | None = None) -> timedelta:
    """The reading closest to `near`, or else the one in waking hours: 7 to 11 are mornings, 12 to 5 afternoons."""
    if near is not None:
        return min(times, key=lambda time: abs(time - near))
    if len(times) == 1:
        return times[0]
    hour = times[0] // timedelta(hours=1)
    if hour == 6:
        raise Refused("That could be morning or evening: add am or pm.")
    return times[0] if hour > 6 else times[1]


def _hours(phrase: Phrase) -> list[int]:
    hour = phrase.hour
    if hour is None:
        return [] if phrase.meridiem else [USUAL_HOUR[phrase.period]]
    if phrase.meridiem:
        possible = [hour % 12 + (12 if phrase.meridiem == "pm" else 0)]
        if hour > 12 and possible != [hour]:
            return []
    elif not 1 <= hour <= 12 or (phrase.twenty_four and not phrase.period):
        possible = [hour]
    elif hour == 12 and not phrase.period:
        possible = [12, 24]
    else:
        possible = [hour % 12, hour % 12 + 12]
    late = [each + 24 for each in possible if phrase.period]
    return [each for each in possible + late if each in HOURS[phrase.period]]
