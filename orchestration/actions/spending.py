"""Tokens and money: reserved before a model call, against the run and its user's day, and settled after it."""

from dataclasses import astuple, dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from jarvis_project import config
from orchestration.actions.change import Change
from orchestration.models import DailySpend, Run, Task
from orchestration.rows import prepared, update
from orchestration.rules.budget import Quote, affordable, how_to_raise, margin
from orchestration.rules.errors import OverBudget

VOICE = "voice"  # stands for the model of every call for speech


@dataclass(frozen=True)
class Spend:
    input_tokens: int
    output_tokens: int
    cost_usd: float | None  # None: the model has no known price
    model: str = ""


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
    free_tokens = min(
        left - held for left, held in zip(tokens.values(), (run.held_tokens, day.held_tokens), strict=True)
    )
    free_usd = min(left - held for left, held in zip(dollars.values(), (run.held_usd, day.held_usd), strict=True))
    if day.held_tokens + run.held_tokens and affordable(quote, free_tokens, free_usd) < wanted:
        return 0
    allowed = wanted + margin(quote, wanted, free_tokens, free_usd)
    held_tokens, held_usd = quote.prompt_tokens + allowed, quote.cost(allowed)
    run.held_tokens += held_tokens
    run.held_usd += held_usd
    update(day, held_tokens=day.held_tokens + held_tokens, held_usd=day.held_usd + held_usd)
    costs = [quote.cost(output) if quote.priced else None for output in (0, wanted)]
    held: dict[str, object] = {"day": day.day.isoformat(), "tokens": held_tokens, "usd": held_usd}
    held["prompt"] = astuple(Spend(quote.prompt_tokens, 0, costs[0], quote.model))
    held["most"] = astuple(Spend(quote.prompt_tokens, wanted, costs[1], quote.model))
    update(task, reservation=held)
    return allowed


def settle(c: Change, task: Task, spend: Spend, *, replied: bool = False) -> None:
    """Replace the task's reservation by what was used."""
    if not (held := task.reservation):
        return
    run, day = c.run, _locked_day(c.run.user_id, held["day"])
    run.held_tokens -= held["tokens"]
    run.held_usd -= held["usd"]
    released = {"held_tokens": day.held_tokens - held["tokens"], "held_usd": day.held_usd - held["usd"]}
    _add(run, day, spend, calls=int(replied), cut=int(not replied and spend.input_tokens > 0), **released)
    update(task, reservation=None)


def write_off(c: Change, task: Task, *, run_ends: bool) -> None:
    """Settle a call in flight when its task is taken from its worker, by a cancel or a crash.

    While the run may spend more, the call counts as the most that it could have used. If the run ends, it counts as
    its prompt until the worker has hung up and can `top_up`. A charge is never lowered, so no metric falls.
    """
    if not (held := task.reservation):
        return
    charged = held["prompt"] if run_ends else held.get("most", held["prompt"])  # earlier releases stored no "most"
    settle(c, task, Spend(*charged))
    update(task, lost_call={"lease": task.lease, "day": held["day"], "charged": charged})


def top_up(c: Change, task: Task, lease: int, spend: Spend) -> None:
    """Count what the call that was written off under this lease used beyond its charge."""
    if not (lost := task.lost_call) or lost["lease"] != lease:
        return
    charged = Spend(*lost["charged"])
    more = Spend(
        max(spend.input_tokens - charged.input_tokens, 0),
        max(spend.output_tokens - charged.output_tokens, 0),
        spend.cost_usd and max(spend.cost_usd - (charged.cost_usd or 0), 0),
        spend.model,
    )
    _add(c.run, _locked_day(c.run.user_id, lost["day"]), more)
    update(task, lost_call=None)


def charge(c: Change, spend: Spend, calls: int) -> None:
    """Count what another runtime has spent, which it did without reserving."""
    _add(c.run, _today(c, c.run.user), spend, calls=calls)


@transaction.atomic
def prepay(user: User, tokens: int, usd: float) -> None:
    """Count a call that belongs to no run against its user's day, before it is made."""
    settings, day = config.current(), _locked_day(user.pk, timezone.localdate(timezone=user.profile.zone).isoformat())
    needs = {"daily_tokens": day.tokens + day.held_tokens + tokens, "daily_cost_usd": day.cost_usd + day.held_usd + usd}
    for limit, needed in needs.items():
        if needed > getattr(settings, limit):
            raise OverBudget(f"The budget {limit} cannot pay for another model call. {how_to_raise(limit)}")
    _add_to_day(day, Spend(tokens, 0, usd, VOICE), calls=1, cut=0)


def overrun(c: Change) -> str:
    """The limit that has been passed, as a sentence; or ""."""
    tokens, dollars = _left(c.run, _today(c, c.run.user))
    passed = [limit for limit, left in [*tokens.items(), *dollars.items()] if left < 0]
    return f"The budget {passed[0]} is used up. Raise it to go further." if passed else ""


def _add(run: Run, day: DailySpend, spend: Spend, *, calls: int = 0, cut: int = 0, **also: object) -> None:
    run.model_calls += calls
    run.input_tokens += spend.input_tokens
    run.output_tokens += spend.output_tokens
    run.cost_usd += spend.cost_usd or 0
    run.cost_known &= spend.cost_usd is not None
    _add_to_day(day, spend, calls=calls, cut=cut, **also)


def _add_to_day(day: DailySpend, spend: Spend, *, calls: int, cut: int, **also: object) -> None:
    """The day's totals and its models' shares are one row, so they cannot disagree."""
    tokens = spend.input_tokens + spend.output_tokens
    known = day.by_model.get(spend.model, {})
    more = {"calls": calls, "cut": cut, "tokens": tokens, "cost_usd": spend.cost_usd}
    share = known | {name: known.get(name, 0) + amount for name, amount in more.items() if amount is not None}
    by_model = {model: each for model, each in (day.by_model | {spend.model: share}).items() if any(each.values())}
    update(day, tokens=day.tokens + tokens, cost_usd=day.cost_usd + (spend.cost_usd or 0), by_model=by_model, **also)
