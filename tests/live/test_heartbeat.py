"""File events, the heartbeat and the command line, on a real service."""

from tests.support.scripted import ScriptedModel, call, say
from tests.support.service import Service, until


def script(ask):
    if ask.tools != ["report_discovery"]:
        return say("Done.")
    added = [line[1:] for line in ask.messages[-1]["content"].splitlines() if line.startswith("+")]
    return call("report_discovery", title=added[-1], content="It matters.", importance=4, suggested_action="Go on.")


def test_edits_are_noticed_as_they_happen_in_new_directories_and_after_downtime(tmp_path):
    notes = tmp_path / "notes.md"
    notes.write_text("Start\n")
    with ScriptedModel(script) as model, Service(model.url, watch_paths=tmp_path, think_interval_seconds=1) as jarvis:

        def write(path, news):
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"Start\n{news}\n")

        def noticed(news):
            return until(lambda: [row for row in jarvis.rows("/api/discoveries") if row["title"] == news])

        for path, news in (notes, "First"), (tmp_path / "new/a.md", "Second"), (tmp_path / "new/a.md", "Third"):
            write(path, news)
            noticed(news)
        jarvis.cli("rest")
        write(notes, "Fourth")
        jarvis.start()
        [found] = noticed("Fourth")

        assert "4 today, 4 unread" in jarvis.cli("status").stdout
        assert "Done." in jarvis.cli("act", str(found["id"])).stdout
        assert [row["title"] for row in jarvis.json("discoveries", "--today", "--ack")] == ["Third", "Second", "First"]
        declined = jarvis.cli("watch", input="n\n", check=False)
        assert "seen by openai at 127.0.0.1" in declined.stderr and len(jarvis.json("watches")) == 1
        assert jarvis.json("watch", input="y\n")["path"] == jarvis.json("unwatch")["unwatched"] == str(jarvis.folder)
