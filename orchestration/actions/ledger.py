"""A user's spending for one day, as a transaction adds to it.

All of a user's runs share the row. It is locked only for the commit, or workers would take turns at whole batches.
"""

from collections.abc import Callable
from datetime import date

from jarvis_project import config
from orchestration.models import DailySpend
from orchestration.store import rows, session, sql

Entry = Callable[[DailySpend], None]
COLUMNS = ("tokens", "cost_usd", "held_tokens", "held_usd", "by_model")
ROUNDING = 1e-9  # dollars

_read = rows.prepared(lambda user_id, day: DailySpend.objects.filter(user_id=user_id, day=day))
_lock = rows.prepared(lambda user_id, day: DailySpend.objects.select_for_update().filter(user_id=user_id, day=day))


class Ledger:
    def __init__(self, user_id: int, day: str) -> None:
        self._key = user_id, day
        self._entries: list[Entry] = []
        self._has_reserved = False
        found = _read(user_id, day)
        self.day = found[0] if found else DailySpend(user_id=user_id, day=date.fromisoformat(day))

    def enter(self, entry: Entry, *, reserves: bool = False) -> None:
        """An entry that `reserves` stands only if the day's limits still allow it at the commit."""
        entry(self.day)
        self._entries.append(entry)
        self._has_reserved |= reserves

    def store(self) -> None:
        if not self._entries:
            return None
        if self.day.pk and sql.thread.database.vendor == "sqlite":  # there is one writer, so nothing has changed
            return save(self.day)
        day = locked(*self._key)
        for entry in self._entries:
            entry(day)
        if self._has_reserved and _limits_passed(day) - _limits_passed(self.day):
            raise session.Redo  # another worker took what was left
        return save(day)


def of(user_id: int, day: str) -> Ledger:
    """Call this in a change."""
    opened = session.thread.session
    assert opened
    if (user_id, day) not in opened.last:
        opened.last[user_id, day] = Ledger(user_id, day)
    return opened.last[user_id, day]


def locked(user_id: int, day: str) -> DailySpend:
    if not (found := _lock(user_id, day)):
        DailySpend.objects.bulk_create([DailySpend(user_id=user_id, day=day)], ignore_conflicts=True)
    return (found or _lock(user_id, day))[0]


def save(day: DailySpend) -> None:
    rows.update(day, **{name: getattr(day, name) for name in COLUMNS})


def _limits_passed(day: DailySpend) -> set[str]:
    settings = config.current()
    over = {
        "tokens": day.tokens + day.held_tokens > settings.daily_tokens,
        "dollars": day.cost_usd + day.held_usd > settings.daily_cost_usd + ROUNDING,
    }
    return {limit for limit, is_over in over.items() if is_over}
