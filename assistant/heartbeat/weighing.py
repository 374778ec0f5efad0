"""From a folder's changes to a background run, and from the background run's report to a discovery.

The differences are stored in the transaction that moves the baseline, and cleared in the one that records the report.
"""

import re
import time
from datetime import timedelta
from pathlib import Path

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from assistant import notices
from assistant.heartbeat import bearings, consent, context, discoveries, watch_state
from assistant.models.heartbeat import Discovery, Watch
from assistant.text import HAN
from jarvis_project import config
from jarvis_project.errors import Refused
from orchestration.actions import background_runs
from orchestration.models import Run
from texts.display import clip

TOOL = "report_discovery"
SETTLE_SECONDS = 15
MOST_PUT_OFF = 2  # so that a folder which never settles is still looked at
UNPROMPTED = timedelta(days=1)  # a network drive sends no events
RECENT, RECENT_DAYS = 50, 7
_WORD = re.compile(rf"\d+(?:\.\d+)*|[{HAN}]|[^\W{HAN}\d]+")


def look(watch: Watch) -> None:
    if watch.run and not watch.run.ended:
        return
    if watch.run:
        _count_failure(watch, watch.run)
    match consent.state(watch):
        case "needs_consent":
            now = consent.viewer(watch.local_only)
            _notice(watch, "consent", f"{watch.agreed_to} {now} {watch.scanned_at}", before=watch.agreed_to, now=now)
        case "watching":
            if not watch.pending and _is_ripe(watch):
                _scan(watch)
            if watch.pending:
                _start(watch)


def _is_ripe(watch: Watch) -> bool:
    noted = watch_state.last_change(watch.pk)
    if noted in (0, watch.noted):
        is_overdue = not watch.scanned_at or timezone.now() - watch.scanned_at > UNPROMPTED
        return is_overdue or not watch_state.is_asked_for(watch.pk)
    settled = abs(time.time() - noted / 1e9) >= min(SETTLE_SECONDS, config.current().think_interval_seconds)
    if not settled and watch.put_off < MOST_PUT_OFF:
        Watch.objects.filter(pk=watch.pk).update(put_off=F("put_off") + 1)
        return False
    return True


def _scan(watch: Watch) -> None:
    from assistant.heartbeat.scans import Scan

    scan = Scan(watch)
    news = scan.news
    with transaction.atomic():
        if Watch.objects.select_for_update().filter(pk=watch.pk, scanned_at=watch.scanned_at, pending="").first():
            scan.keep()
            if news:
                watch.pending = news
                watch.save(update_fields=["pending"])


@transaction.atomic
def _start(seen: Watch) -> None:
    watch = Watch.objects.select_for_update().filter(pk=seen.pk, run=None).exclude(pending="").first()
    if watch and consent.state(watch) == "watching":
        user, model = watch.user, consent.model(watch.local_only)
        known = context.describe(user, [watch], model)
        brief = f"{known}\n\nWhat changed (+ is added, - is removed):\n\n{watch.pending}"
        brief = f"{brief}\n\n{bearings.describe(watch)}".strip()
        title = f"Changes in {Path(watch.path).name}"
        watch.run = background_runs.start(user, TOOL, title, brief, subject={"watch": watch.pk}, model=model)
        watch.save(update_fields=["run"])


@transaction.atomic
def _count_failure(watch: Watch, run: Run) -> None:
    """A report takes its run off the watch, so one that has ended there made none."""
    if Watch.objects.filter(pk=watch.pk, run=run).update(run=None, failures=F("failures") + 1):
        watch.refresh_from_db()
        if watch.failures == Watch.MOST_FAILURES:
            _notice(watch, "paused", str(run.id), count=watch.failures, why=clip(run.error, 300))


def _notice(watch: Watch, notice: str, occasion: str, **details: object) -> None:
    discoveries.record(
        watch.user,
        key=f"{notice} {watch.pk} {occasion}",
        title=notices.phrase(notice, watch.user, name=Path(watch.path).name),
        content=notices.phrase(f"{notice}.more", watch.user, path=watch.path, **details),
        importance=5,
        folder=watch.path,
    )


def report(run: Run, title: str, content: str, importance: int, suggested_action: str) -> str:
    """Call this in the transaction that stores the call's result, which is what it returns."""
    if importance and not (title.strip() and content.strip()):
        raise Refused("Give a title and content, or set importance to 0.")
    kind, key, folder = Discovery.Kind.REFLECTION, f"reflection {run.id}", run.subject.get("folder", "")
    if "watch" in run.subject:
        watch = Watch.objects.select_for_update().filter(pk=run.subject["watch"], run=run).first()
        if not watch:
            return "The folder is no longer watched, or this was already reported."
        kind, key, folder = Discovery.Kind.CHANGE, f"change {run.id}", watch.path
        Watch.objects.filter(pk=watch.pk).update(pending="", run=None, failures=0)
    if not importance:
        return "Nothing worth telling."
    found = not _repeats(run.user, kind, folder, title, content) and discoveries.record(
        run.user,
        key=key,
        title=title,
        content=content,
        importance=importance,
        suggested_action=suggested_action,
        folder=folder,
        kind=kind,
        local_only=run.model == config.LOCAL_MODEL,
        run=run,
    )
    return f"{found.title}\n\n{found.content}" if found else "That has been told already."


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _repeats(user: User, kind: str, folder: str, title: str, content: str) -> bool:
    since = timezone.now() - timedelta(days=RECENT_DAYS)
    recent = [old for old in discoveries.of(user)[:RECENT] if old.created_at >= since]
    if kind != Discovery.Kind.CHANGE:
        return any(_rewords(old, title, content) for old in recent)
    # A file really changed. Going back to an earlier state is news, and so are the same words in another order.
    last = next((old for old in recent if (old.kind, old.folder) == (kind, folder)), None)
    headline = _words(title)
    return bool(last and _words(content) == _words(last.content) and _words(last.title)[: len(headline)] == headline)


def _rewords(old: Discovery, title: str, content: str) -> bool:
    """A reflection has to add more than a few words, unless its figures differ or run the other way."""
    said, before = _words(f"{title} {content}"), _words(f"{old.title} {old.content}")
    remaining = iter(before)
    if not all(word in remaining for word in dict.fromkeys(said) if word[0].isdigit()):
        return False
    return set(_words(title)) == set(_words(old.title)) or len(set(said) - set(before)) < len(set(said)) / 4
