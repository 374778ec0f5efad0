from datetime import timedelta
from pathlib import Path

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from orchestration.actions import accounts, pruning, runs, steering
from orchestration.models import Event, IdempotencyKey, Run, Token

PLAN = [{"id": "a", "role": "executor", "goal": "Work."}]
BOTH = {"prune_events_after_days": 30, "prune_workspaces_after_days": 30}


def ago(days):
    return timezone.now() - timedelta(days=days)


@pytest.fixture
def make(owner, configure, monkeypatch):
    """A run that ended so many days ago, or with None a live one that began long ago, and a file in its folder."""
    configure()
    monkeypatch.setattr("orchestration.hosts.on_server", lambda: True)

    def run(days, **options):
        made = runs.submit(owner, "Work.", tasks=PLAN, **options)
        if days is not None:
            steering.cancel(made)
        Run.objects.filter(pk=made.pk).update(created_at=ago(400), ended_at=days and ago(days))
        Path(made.folder).mkdir(parents=True, exist_ok=True)
        Path(made.folder, "work.txt").write_text("work")
        return Run.objects.get(pk=made.pk)

    return run


def ticks(count=40, pruner=None):
    pruner = pruner or pruning.Pruner()
    for _ in range(count):
        pruner.step()
    return pruner


def kept(run):
    """Whether it has all its events, and whether it has its file."""
    return run.events.count() == run.last_seq, Path(run.folder, "work.txt").exists()


@pytest.mark.parametrize(
    ("settings", "left"),
    [
        ({}, (True, True)),
        ({"prune_events_after_days": 30}, (False, True)),
        ({"prune_workspaces_after_days": 30}, (True, False)),
        (BOTH, (False, False)),
    ],
)
def test_only_what_a_setting_names_is_pruned_and_only_when_old(make, configure, settings, left):
    old, recent, live = make(31), make(29), make(None)
    configure(**settings)
    ticks()
    assert (kept(old), kept(recent), kept(live)) == (left, (True, True), (True, True))
    assert not list(Path(old.folder).parents[1].glob("pruned/*"))


@pytest.mark.parametrize("days", [None, 1])
def test_a_conversation_in_use_keeps_its_old_runs_whole(make, configure, days):
    old = make(300)
    make(days, conversation=old.conversation)
    configure(**BOTH)
    ticks()
    assert kept(old) == (True, True)


def test_a_run_that_starts_during_a_pass_saves_its_workspace(make, configure, monkeypatch):
    old = make(300)

    def named_within(root):
        make(None, conversation=old.conversation)
        return set()

    monkeypatch.setattr(pruning, "_named_within", named_within)
    configure(prune_workspaces_after_days=30)
    ticks()
    assert kept(old) == (True, True)


@pytest.mark.parametrize("relative", [".", "part", ".."])
def test_a_named_folder_stays_even_if_it_is_another_conversations_workspace(make, configure, tmp_path, relative):
    (tmp_path / "mine").mkdir()
    outside, host = make(300, folder=str(tmp_path / "mine")), make(300)
    Path(host.folder, "part").mkdir()
    guest = make(300, folder=f"{host.folder}/{relative}")
    configure(**BOTH)
    ticks()
    assert kept(outside) == kept(host) == kept(guest) == (False, True)


def test_no_link_is_followed_out_of_a_workspace(make, configure, tmp_path):
    (mine := tmp_path / "mine").mkdir(mode=0o755)
    (mine / "work.txt").write_text("mine")
    holding_a_link, replaced_by_a_link = make(300), make(300)
    Path(holding_a_link.folder, "link").symlink_to(mine)
    Path(holding_a_link.folder, "locked").mkdir(mode=0o500)
    Path(replaced_by_a_link.folder).rename(tmp_path / "moved")
    Path(replaced_by_a_link.folder).symlink_to(mine)
    configure(**BOTH)
    ticks()
    assert not Path(holding_a_link.folder).exists() and kept(replaced_by_a_link)[1]
    assert mine.stat().st_mode & 0o777 == 0o755


def test_a_tick_deletes_one_batch_and_a_pass_reaches_every_conversation(make, configure, monkeypatch):
    monkeypatch.setattr(pruning, "ROWS", 2)
    monkeypatch.setattr(pruning, "CONVERSATIONS", 2)
    made = [make(300) for _ in range(5)]
    configure(**BOTH)
    pruner = pruning.Pruner()
    for _ in range(60):
        before = Event.objects.count()
        pruner.step()
        assert before - Event.objects.count() <= 2
    assert {kept(run) for run in made} == {(False, False)}
    assert set(Event.objects.values_list("type", flat=True)) == set(pruning.KEPT_EVENTS)


def test_turning_pruning_off_stops_the_pass_under_way(make, configure, monkeypatch):
    monkeypatch.setattr(pruning, "ROWS", 1)
    old = make(300)
    configure(**BOTH)
    pruner = ticks(2)
    assert old.events.count() == old.last_seq - 1
    configure(**dict.fromkeys(BOTH, 0))
    ticks(pruner=pruner)
    assert old.events.count() == old.last_seq - 1 and kept(old)[1]


def test_events_that_plug_ins_have_not_been_shown_stay(make, configure):
    old = make(300)
    Run.objects.update(hooked_seq=1)
    configure(**BOTH)
    ticks()
    assert kept(old)[0]


def test_expired_keys_links_and_sessions_go_with_no_setting(make, owner):
    for name, days in ("old", 8), ("new", 6):
        accounts.once(owner, name, "fingerprint", dict)
        IdempotencyKey.objects.filter(key=name).update(created_at=ago(days))
        Session.objects.create(session_key=name, expire_date=ago(days - 7))
    expired, _ = accounts.issue_token(owner, Token.Kind.SIGN_IN)
    Token.objects.filter(pk=expired.pk).update(expires_at=ago(1))
    accounts.issue_token(owner, Token.Kind.SIGN_IN)
    others = set(Token.objects.exclude(pk=expired.pk))
    ticks()
    assert (IdempotencyKey.objects.get().key, Session.objects.get().pk) == ("new", "new")
    assert set(Token.objects.all()) == others


def test_between_passes_a_tick_makes_no_query(make, django_assert_num_queries):
    pruner = ticks()
    with django_assert_num_queries(0):
        ticks(pruner=pruner)
