import os
from datetime import timedelta

import pytest
from django.utils import timezone

from assistant.heartbeat import periodic, scans, watch_state, watching, weighing
from assistant.models.heartbeat import Copy, Listing
from assistant.models.projects import Project
from orchestration.actions import runs
from orchestration.models import Run
from tests.db.console.conftest import claim, use
from tests.db.heartbeat.conftest import NEWS
from tests.support.scripted import refuse
from workspaces.shared import record_change


def test_an_edit_becomes_a_discovery_a_memory_and_a_notification_and_then_all_is_quiet(heart, owner):
    heart.write("results.md", "# Ablation\n" + "".join(f"old run {n}\n" for n in range(50)))
    watch = heart.watch()
    Project.objects.create(user=owner, name="Thesis", path=watch.path, watch=watch, open_items=["Write 5.3"])
    assert heart.beat() == []

    heart.write("results.md", (heart.folder / "results.md").read_text() + "new run: 0.91\n")
    [run] = heart.beat()
    [ask] = heart.model.asks
    assert "@@ # Ablation\n old run 48\n old run 49\n+new run: 0.91" in run.goal and "old run 47" not in ask.text
    assert ask.tools == ["report_discovery"] and "Write 5.3" in ask.text
    found = owner.discoveries.get()
    assert (found.kind, found.title, found.importance, found.run) == ("change", NEWS["title"], 4, run)
    assert owner.notifications.get().text == "Five runs are in\nSection 5.3 is out of date."
    assert owner.memories.get(layer="episode", source="discovery").text.startswith(NEWS["title"])
    assert heart.beat() == []


def test_ignored_binary_secret_and_linked_files_are_no_news(heart, tmp_path):
    heart.write(".gitignore", "build/\n*.log\n")
    heart.write("notes/.jarvisignore", "diary.md\n".encode("utf-16"))
    heart.watch()
    for name in (
        "build/a.txt",
        "x.log",
        "notes/diary.md",
        ".env",
        "id_rsa",
        ".venv/a.py",
        "a/node_modules/b.js",
        "a.md~",
    ):
        heart.write(name, "canary")
    heart.write("plot.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))
    (tmp_path / "outside.txt").write_text("canary")
    (heart.folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    (heart.folder / "out").symlink_to(tmp_path)
    os.mkfifo(heart.folder / "pipe")

    assert heart.beat() == [] and not Copy.objects.filter(text__contains="canary").exists()
    listened = watch_state.asked_for(heart.user.watches.get().pk)
    assert listened == [str(heart.folder / name) for name in ("", "a", "notes")]


def test_a_file_that_becomes_ignored_loses_its_copy_and_is_not_called_deleted(heart):
    heart.write("private/diary.md", "canary")
    heart.watch()
    heart.write(".jarvisignore", "private/")
    assert "diary" not in heart.brief() and not Copy.objects.filter(text="canary").exists()


def test_secrets_in_a_file_are_masked_before_they_are_kept_or_sent(heart):
    heart.watch()
    key = "-----BEGIN RSA PRIVATE KEY-----\ncanary\n-----END RSA PRIVATE KEY-----"
    lines = ['"password": "a canary"', "API_KEY=canary1", "postgres://me:canary@db/x", "sk-canary" + "x" * 20, key]
    heart.write("settings.txt", "\n".join([*lines, "数据库密码：canary", "max_tokens: 4096"]))
    brief = heart.brief()
    assert "canary" not in brief + Copy.objects.get().text and "+max_tokens: 4096" in brief


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_saving_in_another_encoding_shows_only_the_real_difference(heart, encoding):
    heart.write("论文.md", "第一章已经写完了，请导师审阅。\n")
    heart.watch()
    heart.write("论文.md", "第一章已经写完了，请导师审阅。\r\n第二章还差实验结果。\r\n".encode(encoding))
    assert "File 论文.md (edited)\n@@\n 第一章已经写完了，请导师审阅。\n+第二章还差实验结果。" in heart.brief()


def test_a_change_at_the_end_of_one_long_line_and_a_deletion_are_shown(heart):
    results = "{" + ",".join(f'"run{n}":{n}' for n in range(5000))
    heart.write("results.json", results + ',"best":1}')
    draft = heart.write("old/draft.md", "An idea.")
    heart.watch()
    heart.write("results.json", results + ',"best":2}')
    draft.unlink()
    draft.parent.rmdir()
    brief = heart.brief()
    assert '+"best":2}\n-"best":1}' in brief and "File old/draft.md (deleted)\n@@\n-An idea." in brief


def test_what_is_kept_and_sent_is_bounded_and_goes_with_the_watch(heart, owner, monkeypatch):
    monkeypatch.setattr(scans, "MOST_COPIES", 20)
    watch = heart.watch()
    for number in range(60):
        heart.write(f"notes/{number}.md", "一行中文。\n" * 500)
    brief = heart.brief()
    assert len(brief.encode()) < 8000 and "40 more files changed" in brief and Copy.objects.count() == 20

    watching.unwatch(owner, watch.pk)
    assert not (Copy.objects.exists() or Listing.objects.exists() or watch_state.known())
    assert owner.runs.get().status == "cancelled"


def test_a_folder_is_scanned_only_after_an_event_and_once_that_has_settled_or_never_will(heart, configure):
    configure(think_interval_seconds=300)
    heart.watch()
    heart.write("a.md", "News.")
    periodic.run()
    assert not Run.objects.exists()
    assert [len(heart.beat(work=False)) for _ in range(3)] == [0, 0, 1]


def test_jarviss_own_writes_are_skipped_but_not_the_users_edit_before_them(heart, owner):
    for name in "own.md", "both.md":
        heart.write(name, "Start.\n")
    heart.watch()
    task = claim(runs.submit(owner, "Edit.", folder=str(heart.folder)), "root")
    call = use(task, "write_file")
    for name, before in ("own.md", b"Start.\n"), ("both.md", b"Start.\nBy hand.\n"), ("new.md", None):
        record_change(call, heart.write(name, "By Jarvis."), before, b"By Jarvis.")
    brief = heart.brief()
    assert "+By hand." in brief and "By Jarvis" not in brief and "own.md" not in brief


def test_what_a_command_wrote_is_skipped(heart, owner):
    heart.watch()
    use(claim(run := runs.submit(owner, "Build.", folder=str(heart.folder)), "root"), "run_command")
    heart.write("made.md", "By a command.")
    run.calls.update(started_at=timezone.now() - timedelta(seconds=5), ended_at=timezone.now())
    assert heart.beat() == []


def test_a_crash_before_the_background_run_starts_loses_no_change(heart, owner, monkeypatch):
    watch = heart.watch()
    heart.write("a.md", "News.")
    watch_state.note_change(watch.pk)
    for step in "assistant.heartbeat.scans._delete", "orchestration.actions.background_runs.start":
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(step, lambda *_, **__: 1 / 0)
            weighing.look(owner.watches.get())
    [run] = heart.beat()
    assert "+News." in run.goal and heart.beat() == []
    assert "already" in weighing.report(run, "Again", "Other words.", 3, "") and owner.discoveries.count() == 1


def test_changes_wait_while_the_budget_is_spent(heart, configure):
    heart.watch()
    heart.write("a.md", "News.")
    configure(background_daily_tokens=0)
    assert heart.beat() == []
    configure(background_daily_tokens=50_000)
    assert "+News." in heart.brief()


def test_a_constant_401_pauses_the_folder_and_tells_the_owner_and_resuming_loses_nothing(heart, owner):
    heart.watch()
    heart.write("a.md", "News.")
    heart.model.script = lambda ask: refuse(401, "Bad key.")
    assert [len(heart.beat()) for _ in range(5)] == [1, 1, 1, 0, 0]
    assert "is paused" in owner.notifications.get().text

    heart.watch()
    assert "+News." in heart.brief()


def test_nothing_worth_telling_and_a_repeat_are_not_recorded(heart, owner):
    heart.watch()
    reports = [NEWS, NEWS | {"importance": 0, "title": "Typo"}, NEWS | {"title": "five runs!"}, NEWS | {"title": "Six"}]
    for number, report in enumerate(reports):
        heart.reports(**report)
        heart.write("a.md", "News. " * (number + 1))
        [run] = heart.beat()
        assert run.status == "completed"
    assert "Already told, so do not repeat:\n- Five runs are in" in run.goal
    assert [each.title for each in owner.discoveries.order_by("id")] == [NEWS["title"], "Six"]


def test_a_result_that_goes_back_and_forth_is_told_each_time(heart, owner):
    heart.write("results.md", "accuracy 0.81")
    heart.watch()
    for old, new in [("0.81", "0.91"), ("0.91", "0.81")] * 2:
        heart.reports(title="Accuracy changed", content=f"It went from {old} to {new}.", importance=3)
        heart.write("results.md", f"accuracy {new}")
        heart.beat()
    assert [each.content[-5:-1] for each in owner.discoveries.order_by("id")] == ["0.91", "0.81"] * 2


def test_a_reflection_is_a_repeat_unless_its_figures_differ(heart, owner, configure):
    configure(always_reflect=True, self_reflect_interval=1e-6)
    for content in "It went from 0.81 to 0.91.", "It has gone from 0.81 to 0.91.", "It went from 0.91 to 0.81.":
        heart.reports(title="The trend", content=content, importance=3)
        heart.beat()
    assert [each.content[-5:-1] for each in owner.discoveries.order_by("id")] == ["0.91", "0.81"]


def test_the_brief_quotes_passages_that_the_change_may_have_outdated(heart):
    heart.write("results.csv", "run,dropout,accuracy\n1,0.1,81.2\n")
    heart.write("paper.tex", "\\section{Intro}\nTides.\n\\section{Ablations}\nThe best accuracy is 81.2.\n")
    heart.write("README.md", "The table comes from results.csv.\n")
    heart.write("other.md", "It weighs 181.25, with 0.1 to spare. See old_results.csv.\n")
    heart.write(".env", "LIMIT=81.2\n")
    heart.watch()
    heart.beat()
    heart.write("results.csv", "run,dropout,accuracy\n1,0.1,81.2\n2,0.3,86.9\n")

    assert heart.brief().partition("may depend on it:\n")[2].splitlines() == [
        "paper.tex, under \\section{Ablations}: The best accuracy is 81.2.",
        "README.md: The table comes from results.csv.",
    ]
