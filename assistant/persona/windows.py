"""Quiet hours as stretches of a weekly clock. Pure."""

from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

DAY = 24 * 60
EVERY_DAY = tuple(range(7))
ENGLISH = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]


class Window(NamedTuple):
    days: tuple[int, ...]  # Monday is 0
    start: int = 0  # minutes from the midnight that begins each of those days
    end: int = DAY  # more than DAY, if it runs on into the next

    def describe(self, chinese: bool = False) -> str:
        hours = "–".join(f"{minutes // 60 % 24:02}:{minutes % 60:02}" for minutes in (self.start, self.end))
        whole, daily = (self.start, self.end) == (0, DAY), len(self.days) == 7
        if chinese:
            days = "每天" if daily else "、".join(f"周{'一二三四五六日'[day]}" for day in self.days)
            return f"{days} {'全天' if whole else hours}"
        days = "every day" if daily else ", ".join(ENGLISH[day] for day in self.days)
        return f"{days} {'all day' if whole else hours}"


def end_of(windows: Iterable[Window], now: datetime, zone: ZoneInfo) -> datetime | None:
    """When the quiet that holds at `now` ends. Windows that touch count as one, for up to a week ahead."""
    today = datetime.combine(now.astimezone(zone).date(), time(), zone)
    midnights = [today + timedelta(days=offset) for offset in range(-2, 8)]
    stretches = sorted(
        [(midnight + timedelta(minutes=minutes)).astimezone(UTC) for minutes in (window.start, window.end)]
        for window in windows
        for midnight in midnights
        if midnight.weekday() in window.days
    )
    reached = now
    for start, end in stretches:
        if start <= reached < end:
            reached = end
    return reached if reached > now else None
