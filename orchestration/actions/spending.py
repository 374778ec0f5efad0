"""Tokens and money: reserved before a model call, against the run and its user's day, and settled after it."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from jarvis_project import config
from orchestration.actions.change import Change
from orchestration.models import DailySpend, Run, Task
from orchestration.rows import prepared, update
from orchestration.rules.budget import Quote, affordable, how_to_raise
from orchestration.rules.errors import OverBudget


@dataclass(frozen=True)
class Spend:
    input_tokens: int
    output_tokens: int
    cost_usd: float | None  # None: the model has no known price


_days = prepared(lambda user_id, day: DailySpend.objects.select_for_update().filter(user_id=user_id, day=day))


def _locked_day(user_id: int, day: str) -> DailySpend:
    if not (found := _days(user_id, day)):
        DailySpend.objects.bulk_create([DailySpend(user_id=user_id, day=day)], ignore_conflicts=True)
    return (found or _days(user_id, day))[0]


def _today(c: Change, user: User) -> DailySpend:
    return _locked_day(user.pk, c.now.astimezone(user.profile.zone).date().isoformat())


def _left(run: Run, day: DailySpend) -> tuple[dict[str, int], dict[str, float]]:
    """The tokens and the dollars that each limit has left, by the limit's name."""
    settings = config.current()
    tokens = {
        f"max_tokens ({run.limits.max_tokens:,})": run.limits.max_tokens - run.tokens,
        f"daily_tokens ({settings.daily_tokens:,})": settings.daily_tokens - day.tokens,
    }
    dollars = {
        f"max_cost_usd (${run.limits.max_cost_usd:g})": run.limits.max_cost_usd - run.cost_usd,
        f"daily_cost_usd (${settings.daily_cost_usd:g})": settings.daily_cost_usd - day.cost_usd,
    }
    return tokens, dollars


def reserve(c: Change, task: Task, quote: Quote) -> int:
    """The output tokens that the call may use, or 0 if it must wait for calls in flight to give some back."""
    settle(c, task, Spend(0, 0, 0))  # held by a try that only seemed to fail, for a call that was never made
    run, day = c.run, _today(c, task.run.user)
    tokens, dollars = _left(run, day)
    wanted = affordable(quote, min(tokens.values()), min(dollars.values()))
    if not wanted:
        short = tokens if min(tokens.values()) < quote.prompt_tokens + quote.least_output else dollars
        limit = min(short, key=short.__getitem__)
        raise OverBudget(f"The budget {limit} cannot pay for another model call. {how_to_raise(limit.split()[0])}")

    # Taking less than `wanted` could cut the reply short, when waiting a moment would not.
    held_tokens, held_usd = quote.prompt_tokens + wanted, quote.cost(wanted)
    free_tokens = min(
        left - held for left, held in zip(tokens.values(), (run.held_tokens, day.held_tokens), strict=True)
    )
    free_usd = min(left - held for left, held in zip(dollars.values(), (run.held_usd, day.held_usd), strict=True))
    if day.held_tokens + run.held_tokens and affordable(quote, free_tokens, free_usd) < wanted:
        return 0
    run.held_tokens += held_tokens
    run.held_usd += held_usd
    update(day, held_tokens=day.held_tokens + held_tokens, held_usd=day.held_usd + held_usd)
    prompt = [quote.prompt_tokens, 0, quote.cost(0) if quote.priced else None]
    update(task, reservation={"day": day.day.isoformat(), "tokens": held_tokens, "usd": held_usd, "prompt": prompt})
    return wanted


def settle(c: Change, task: Task, spend: Spend | None = None) -> None:
    """Replace the task's reservation by what was used. A call that was cut off is charged for its prompt."""
    if not (held := task.reservation):
        return
    run, day = c.run, _locked_day(c.run.user_id, held["day"])
    run.held_tokens -= held["tokens"]
    run.held_usd -= held["usd"]
    released = {"held_tokens": day.held_tokens - held["tokens"], "held_usd": day.held_usd - held["usd"]}
    _add(run, day, spend or Spend(*held["prompt"]), **released)
    update(task, reservation=None)


def charge(c: Change, spend: Spend) -> None:
    """Count what another runtime has spent, which it did without reserving."""
    _add(c.run, _today(c, c.run.user), spend)


@transaction.atomic
def prepay(user: User, tokens: int, usd: float) -> None:
    """Count a call that belongs to no run against its user's day, before it is made."""
    settings, day = config.current(), _locked_day(user.pk, timezone.localdate(timezone=user.profile.zone).isoformat())
    needs = {"daily_tokens": day.tokens + day.held_tokens + tokens, "daily_cost_usd": day.cost_usd + day.held_usd + usd}
    for limit, needed in needs.items():
        if needed > getattr(settings, limit):
            raise OverBudget(f"The budget {limit} cannot pay for another model call. {how_to_raise(limit)}")
    update(day, tokens=day.tokens + tokens, cost_usd=day.cost_usd + usd)


def overrun(c: Change) -> str:
    """The limit that has been passed, as a sentence; or ""."""
    tokens, dollars = _left(c.run, _today(c, c.run.user))
    passed = [limit for limit, left in [*tokens.items(), *dollars.items()] if left < 0]
    return f"The budget {passed[0]} is used up. Raise it to go further." if passed else ""


def _add(run: Run, day: DailySpend, spend: Spend, **also: object) -> None:
    run.input_tokens += spend.input_tokens
    run.output_tokens += spend.output_tokens
    run.cost_usd += spend.cost_usd or 0
    run.cost_known &= spend.cost_usd is not None
    tokens = day.tokens + spend.input_tokens + spend.output_tokens
    update(day, tokens=tokens, cost_usd=day.cost_usd + (spend.cost_usd or 0), **also)
