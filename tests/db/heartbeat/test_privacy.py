import pytest
from django.utils import timezone

from assistant.heartbeat import consent, discoveries, morning, watching, weighing
from assistant.memory import actions as memories
from assistant.models.projects import Project
from assistant.projects import actions as projects
from jarvis_project.errors import Conflict, Forbidden, NotFound, Refused
from orchestration.actions import accounts, runs
from workers.prompt import notes


def test_watching_needs_the_owner_and_agreement_to_the_viewer(heart, owner, configure):
    configure(model="deepseek/chat", api_base="https://me:secret@gateway.test:8443/v1")
    assert consent.viewer(False) == "deepseek at gateway.test:8443"
    with pytest.raises(Conflict, match=r"seen by deepseek at gateway\.test"):
        watching.watch(owner, heart.folder, agreed_to=consent.LOCAL)
    with pytest.raises(Forbidden):
        watching.watch(accounts.add_user("guest"), heart.folder, agreed_to=consent.viewer(False))
    with pytest.raises(Refused, match="credentials"):
        heart.watch(".ssh")


def test_a_new_provider_sees_nothing_until_the_owner_agrees_again(heart, owner, configure):
    heart.watch()
    heart.write("a.md", "News.")
    configure(model="anthropic/other")
    assert heart.beat() + heart.beat() == [] and "consent" in owner.notifications.get().text

    heart.watch()
    [run] = heart.beat(work=False)
    assert run.model == "anthropic/other" and "+News." in run.goal


def test_the_setting_is_consent_and_the_watch_ends_with_it(heart, owner, configure):
    configure(f'watch_paths = ["{heart.folder}", "/no/such/folder"]')
    assert heart.beat() == [] and "not a folder" in owner.notifications.get().text
    heart.write("a.md", "News.")
    assert "+News." in heart.brief()
    with pytest.raises(Refused, match="JARVIS_WATCH_PATHS"):
        watching.unwatch(owner, owner.watches.get().pk)

    configure()
    assert heart.beat() == [] and not owner.watches.exists()


def test_nothing_of_a_local_folder_reaches_another_model(heart, owner, configure):
    heart.watch()
    heart.watch("diary", local_only=True)
    heart.write("diary/today.md", "canary")
    [background] = heart.beat(work=False)
    weighing.report(background, "A canary", "It sings.", 4, "Feed the\u202e canary.")
    found = owner.discoveries.get()
    assert (background.model, found.local_only, owner.memories.get().local_only) == ("local", True, True)
    assert morning.compose(owner, found.created_at).local_only

    configure(always_reflect=True, self_reflect_interval=1e-6)
    [reflection] = heart.beat(work=False)
    heart.write("a.md", "News.")
    assert reflection.model == "openai/scripted" and "canary" not in reflection.goal + heart.brief()

    action = discoveries.act(owner, found.pk)
    assert (action.goal, action.model, action.folder) == ("Feed the canary.", "local", str(heart.folder / "diary"))
    assert runs.submit(owner, "More.", conversation=action.conversation).model == "local"
    for conversation, model in (action.conversation, "openai/scripted"), (background.conversation, ""):
        with pytest.raises(Refused, match="Start a new one"):
            runs.submit(owner, "More.", conversation=conversation, model=model)
    with pytest.raises(Refused, match="kept to the local model"):
        heart.watch("diary/inner")
    assert watching.terms(owner, str(heart.folder / "diary")).local_only


def test_keeping_a_folder_local_covers_what_was_learnt_there_before(heart, owner):
    watch = heart.watch("inner")
    projects.remember(Project.objects.create(user=owner, name="Inner", kind="latex", path=watch.path, watch=watch))
    heart.write("inner/a.md", "News.")
    heart.beat()
    heart.watch(local_only=True)
    rows = [*owner.watches.all(), owner.discoveries.get(), owner.projects.get(), *owner.memories.all()]
    assert [each.local_only for each in rows] == [True] * 6


def test_keeping_a_folder_local_covers_an_unwatched_project_in_it(heart, owner):
    projects.remember(Project.objects.create(user=owner, name="Inner", kind="latex", path=heart.folder / "inner"))
    heart.watch(local_only=True)
    assert owner.projects.get().local_only and owner.memories.get().local_only


def track(heart, under):
    heart.write(f"{under}/README.md", "# Canary\nStatus: canary draft\n")
    heart.write(f"{under}/main.tex", "\\documentclass{article}\n\\begin{document}\n")
    return projects.confirm(heart.user, str(heart.folder / under), agreed_to=consent.viewer(False))


@pytest.mark.parametrize("how", ["unwatch", "untrack"])
def test_nothing_of_a_project_that_is_given_up_reaches_a_model(heart, owner, configure, how):
    outer, project = heart.watch(), track(heart, "inner")
    heart.write("inner/a.md", "canary")
    heart.reports(title="A canary paper", content="It sings.", importance=4)
    heart.beat()
    configure(always_reflect=True, self_reflect_interval=1e-6)
    heart.reports(title="Birds", content="The canary is a theme in the paper.", importance=4)
    heart.beat()
    [waiting] = heart.beat(work=False)
    assert "canary" in waiting.goal and owner.memories.count() == 3

    watching.unwatch(owner, project.watch_id) if how == "unwatch" else projects.untrack(owner, project.pk)
    waiting.refresh_from_db()
    assert waiting.status == "cancelled" and owner.discoveries.count() == 2
    assert not (owner.memories.exists() or owner.projects.exists() or owner.skills.filter(enabled=True).exists())

    heart.write("inner/b.md", "canary")
    sent = heart.brief() + "".join(notes.about(runs.submit(owner, "How is the paper?"))[:2])
    assert "Reflection" in sent and "canary" not in (sent + morning.compose(owner, timezone.now()).content).lower()
    assert not outer.copies.exists() and watching.left_out_of(heart.folder) == [project.path]

    track(heart, "inner")
    heart.write("inner/c.md", "Back again.")
    assert "+Back again." in heart.brief() and owner.skills.get().enabled


def test_unwatching_a_folder_keeps_the_memories_of_one_watched_in_it(heart, owner):
    outer, _ = heart.watch(), heart.watch("inner")
    for name in "a.md", "inner/a.md":
        heart.write(name, "News.")
    heart.beat()
    watching.unwatch(owner, outer.pk)
    assert owner.memories.get().run == owner.discoveries.get(folder=heart.folder / "inner").run


def test_a_forgotten_discovery_is_not_quoted_as_told(heart, owner):
    heart.watch()
    heart.write("a.md", "News.")
    heart.beat()
    memories.forget(owner, owner.memories.get().pk)
    heart.write("a.md", "More.")
    brief = heart.brief()
    assert "+More." in brief and "Five runs" not in brief


def test_a_suggested_action_starts_only_when_its_user_asks_and_once(heart, owner):
    heart.watch()
    heart.write("a.md", "News.")
    heart.beat()
    found = owner.discoveries.get()
    assert not owner.runs.filter(chore="").exists()
    with pytest.raises(NotFound):
        discoveries.act(accounts.add_user("guest"), found.pk)
    assert discoveries.act(owner, found.pk) == discoveries.act(owner, found.pk) == owner.runs.get(chore="")
