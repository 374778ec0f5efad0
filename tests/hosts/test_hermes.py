"""The real Hermes Agent behind Jarvis's URLs. Everything runs in a network namespace that has only loopback."""

import json
import os
import signal
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from tests.support import hermes as agent
from tests.support.hosts import Network
from tests.support.scripted import ScriptedModel, call, chunk, refuse, say, together
from tests.support.service import Service, free_port, until

pytestmark = pytest.mark.timeout(600)  # the first test installs Hermes


@pytest.fixture(scope="module")
def world():
    program = agent.install()
    with (
        Network() as network,
        network.entered(),
        ScriptedModel() as model,
        agent.Hermes(program, model.url) as hermes,
        Service(model.url) as jarvis,
    ):
        yield SimpleNamespace(model=model, hermes=hermes, jarvis=jarvis)


@pytest.fixture
def hermes(world):
    return world.hermes


@pytest.fixture
def model(world):
    world.model.asks.clear()
    world.model.script = lambda ask: say("Hello.")
    return world.model


@pytest.fixture
def jarvis(world, model):
    point(world.jarvis, hermes_url=world.hermes.url, hermes_key=agent.KEY)
    return world.jarvis


def point(jarvis, **settings):
    (jarvis.home / "draft").write_text("".join(f'{name} = "{value}"\n' for name, value in settings.items()))
    (jarvis.home / "draft").replace(jarvis.home / "config.toml")


def submit(jarvis, goal="Do it.", **fields):
    return jarvis.post("/api/runs", goal=goal, runtime="hermes", **fields)["id"]


def commands(*lines, then="Done."):
    """A script that runs these in Hermes's terminal, one a turn."""
    return lambda ask: call("terminal", command=lines[n]) if (n := len(ask.results)) < len(lines) else say(then)


def approval(jarvis, run_id):
    assert jarvis.wait(run_id)["status"] == "waiting"
    [pending] = jarvis.rows("/api/approvals?status=pending")
    return pending


def folder(hermes, name):
    (hermes.folder / name).mkdir()
    return hermes.folder / name


def idle(hermes):
    until(lambda: not hermes.busy)


@contextmanager
def chat_stream(jarvis, message, **fields):
    body = {"message": message, "runtime": "hermes"} | fields
    with jarvis.http.stream("POST", "/api/conversations/chat/stream", json=body) as reply:
        yield (json.loads(line[5:]) for line in reply.iter_lines() if line.startswith("data:"))


def halting(heard):
    """An answer whose end is not written until its start has been read."""
    yield chunk("First words, ")
    heard.wait(30)
    yield chunk("and the rest." if heard.is_set() else "unheard.", finish="stop")


def test_hermes_answers_through_the_chat_stream_as_it_writes(jarvis, model):
    heard, text = threading.Event(), ""
    model.script = lambda ask: halting(heard)
    with chat_stream(jarvis, "Hi") as events:
        for event in events:
            if event["type"] == "agent.stream":
                text += event["data"]["delta"]
                heard.set()
    run = event["data"]
    assert (event["type"], run["error"], run["runtime"]) == ("run.finished", "", "hermes")
    assert text == run["answer"] == "First words, and the rest."
    assert run["verification_status"] == "skipped" and run["actions"] == []
    [ask] = model.asks
    assert "Hermes" in ask.messages[0]["content"] and "terminal" in ask.tools


def test_its_calls_are_shown_as_its_own_report_and_its_usage_is_counted(jarvis, hermes, model):
    both = together(call("write_file", path="note.txt", content="牛奶"), call("terminal", command="exit 3"))
    both.usage = usage = {"prompt_tokens": 700, "completion_tokens": 30, "total_tokens": 730}
    model.script = lambda ask: say("Written.", usage=usage) if ask.results else both
    before = jarvis.get("/api/status")["today"]["tokens"]
    run = jarvis.wait(submit(jarvis))
    assert (hermes.folder / "note.txt").read_text() == "牛奶"
    shown = [(each["tool"], each["ok"], each["gated"], each["reported_by"]) for each in run["actions"]]
    assert shown == [("write_file", True, False, "hermes"), ("terminal", False, False, "hermes")]
    assert run["actions"][0]["arguments"]["content"] == "牛奶" and run["actions"][1]["result"]["exit_code"] == 3
    told = [event for event in jarvis.rows(f"/api/runs/{run['id']}/events") if event["type"].startswith("agent.tool")]
    assert [(event["type"][11:], event["data"]["gated"]) for event in told] == [("start", False), ("result", False)] * 2
    assert (run["usage"]["total_tokens"], run["usage"]["model_calls"], run["usage"]["cost_known"]) == (1460, 2, False)
    assert jarvis.get("/api/status")["today"]["tokens"] == before + 1460
    assert "hermes ran write_file" in jarvis.post(f"/api/runs/{run['id']}/undo")["kept"][0]["reason"]


def test_each_runtime_sees_what_the_other_said_and_jarvis_stays_the_default(jarvis, model):
    model.script = lambda ask: say(f"Reply {len(model.asks)} by {'Jarvis' if ask.role else 'Hermes'}.")
    first = jarvis.post("/api/conversations/chat", message="My cat is Miso.")
    same = {"conversation_id": first["conversation_id"]}
    jarvis.post("/api/conversations/chat", message="My dog is Udon.", runtime="hermes", **same)
    last = jarvis.post("/api/conversations/chat", message="Who are they?", runtime=None, **same)
    assert "Miso" in model.asks[1].text and "Reply 1 by Jarvis." in model.asks[1].text
    assert "Udon" in model.asks[2].text and "Reply 2 by Hermes." in model.asks[2].text
    assert (last["runtime"], last["answer"]) == ("jarvis", "Reply 3 by Jarvis.")


def test_approvals_outlive_a_restart_of_jarvis_and_each_is_for_its_own_command(jarvis, hermes, model):
    old, kept = folder(hermes, "old"), folder(hermes, "kept")
    model.script = commands("rm -rf old", "rm -rf kept")
    first = approval(jarvis, run_id := submit(jarvis))
    assert (first["tool"], first["arguments"]) == ("terminal", {"command": "rm -rf old"}) and old.exists()
    jarvis.cli("rest")
    jarvis.start()
    jarvis.post(f"/api/approvals/{first['id']}", decision="approve")
    second = approval(jarvis, run_id)
    assert second["arguments"] == {"command": "rm -rf kept"}
    jarvis.post(f"/api/approvals/{second['id']}", decision="deny")
    run = jarvis.wait(run_id)
    assert run["answer"] == "Done." and not old.exists() and kept.exists()
    assert [(each["arguments"]["command"], each["ok"]) for each in run["actions"]] == [("rm -rf old", True)]


def test_the_answer_still_streams_after_an_approval_that_held_no_worker(jarvis, model):
    heard = threading.Event()
    model.script = lambda ask: halting(heard) if ask.results else call("terminal", command="rm -rf nothing")
    with chat_stream(jarvis, "Tidy up") as events:
        for event in events:
            if event["type"] == "approval.requested":
                asked = event["data"]["id"]
            elif event["data"].get("waiting_for") == "person":
                jarvis.post(f"/api/approvals/{asked}", decision="approve")
            elif event["type"] == "agent.stream":
                heard.set()
    assert event["data"]["answer"] == "First words, and the rest."


def test_an_approval_that_hermes_gave_up_on_cannot_approve_its_next_command(jarvis, hermes, model):
    def script(ask):
        hermes.configure(approval_seconds=600 if ask.results else 2)
        return commands("rm -rf harmless", "rm -rf precious")(ask)

    precious, model.script = folder(hermes, "precious"), script
    first = approval(jarvis, run_id := submit(jarvis))
    until(lambda: [each for each in jarvis.rows("/api/approvals?status=pending") if each["id"] != first["id"]])
    assert jarvis.http.post(f"/api/approvals/{first['id']}", json={"decision": "approve"}).status_code == 409
    assert approval(jarvis, run_id)["arguments"] == {"command": "rm -rf precious"}

    jarvis.post(f"/api/runs/{run_id}/cancel")  # while it is parked
    idle(hermes)
    assert precious.exists() and len(model.asks) == 2
    assert jarvis.rows(f"/api/runs/{run_id}/events")[-1]["type"] == "run.finished"


@pytest.mark.parametrize(
    ("budget", "error"), [({}, "cancelled"), ({"max_seconds": 3}, "max_seconds"), ({"max_tokens": 10}, "max_tokens")]
)
def test_hermes_is_stopped_when_the_run_is_cancelled_or_passes_its_budget(jarvis, hermes, model, budget, error):
    model.script = commands("sleep 300")
    run_id = submit(jarvis, budget=budget)
    if not budget:
        until(lambda: "agent.tool.start" in str(jarvis.rows(f"/api/runs/{run_id}/events")))
        jarvis.post(f"/api/runs/{run_id}/cancel")
    assert error in jarvis.wait(run_id)["error"]
    idle(hermes)
    assert len(model.asks) <= 1


@pytest.mark.parametrize("held_up_by", ["sleep 300", "rm -rf paused"])
def test_an_interrupt_stops_hermes_and_resuming_tells_it_what_is_done(jarvis, hermes, model, held_up_by):
    model.script = commands("echo once", held_up_by)
    run_id = submit(jarvis, "Two steps.")
    until(lambda: held_up_by in str(jarvis.rows(f"/api/runs/{run_id}/events")))
    jarvis.post(f"/api/runs/{run_id}/interrupt")
    idle(hermes)
    until(lambda: not jarvis.rows("/api/approvals?status=pending"))
    assert jarvis.get(f"/api/runs/{run_id}")["status"] == "interrupted"
    model.script = lambda ask: say("Finished.")
    jarvis.post(f"/api/runs/{run_id}/resume")
    assert jarvis.wait(run_id)["answer"] == "Finished."
    told = "\n".join(message["content"] for message in model.asks[-1].messages)
    assert "Two steps." in told and '{"command": "echo once"} -> ok' in told and "do not repeat" in told


def test_a_message_sent_meanwhile_becomes_the_next_turn(jarvis, model):
    sent = threading.Event()
    model.script = lambda ask: say("In blue." if "Make it blue." in ask.text else sent.wait(30) and "In red.")
    run_id = submit(jarvis)
    until(lambda: model.asks)
    [root] = {event["agent_id"] for event in jarvis.rows(f"/api/runs/{run_id}/events")} - {None}
    jarvis.post(f"/api/agents/{root}/messages", content="Make it blue.")
    sent.set()
    assert jarvis.wait(run_id)["answer"] == "In blue." and "In red." in model.asks[-1].text


def test_a_new_worker_reattaches_and_nothing_is_repeated(jarvis, hermes, model):
    model.script = commands("echo x >> tally; until [ -e go ]; do sleep 0.1; done")
    run_id = submit(jarvis)
    until((hermes.folder / "tally").exists)
    os.kill(*jarvis.pids("worker"), signal.SIGKILL)
    (hermes.folder / "go").touch()
    run = jarvis.wait(run_id)
    assert (run["answer"], len(run["actions"]), len(model.asks)) == ("Done.", 1, 2)
    assert (hermes.folder / "tally").read_text() == "x\n"


def test_a_request_that_hermes_may_have_taken_is_never_sent_again(jarvis):
    with ScriptedModel(lambda ask: os.kill(worker, signal.SIGKILL) or refuse(500, "")) as stand_in:
        [worker] = jarvis.pids("worker")
        point(jarvis, hermes_url=stand_in.url, hermes_key=agent.KEY)
        run = jarvis.wait(submit(jarvis))
    assert run["status"] == "failed" and "may have taken the request" in run["error"]
    [ask] = stand_in.asks
    assert ask.body["session_id"] in run["error"]


def test_requests_wait_their_turn_when_hermes_is_full(jarvis, model):
    room = threading.Event()
    model.script = lambda ask: room.wait(60) and say("Hello.")
    runs = [submit(jarvis) for _ in range(agent.MOST_RUNS + 1)]
    until(lambda: any("'delay'" in str(jarvis.rows(f"/api/runs/{run_id}/events")) for run_id in runs))
    room.set()
    assert [jarvis.wait(run_id)["answer"] for run_id in runs] == ["Hello."] * len(runs) == ["Hello."] * len(model.asks)


def test_a_failure_of_its_model_is_passed_on(jarvis, model):
    model.script = lambda ask: refuse(400, "No such model here")
    run = jarvis.wait(submit(jarvis))
    assert run["status"] == "failed" and "No such model here" in run["error"]


@pytest.mark.parametrize("fault", ["JARVIS_HERMES_KEY", "JARVIS_HERMES_URL"])
def test_a_hermes_that_is_down_or_refuses_the_key_is_named_and_never_replaced(jarvis, hermes, model, fault):
    url = hermes.url if fault.endswith("KEY") else f"http://127.0.0.1:{free_port()}"
    point(jarvis, hermes_url=url, hermes_key="a-wrong-key-of-some-length")
    done = jarvis.cli("ask", "Hi", "--runtime", "hermes", check=False)
    assert done.returncode == 1 and fault in done.stdout and not model.asks


@pytest.mark.parametrize(
    ("fields", "settings", "named"),
    [
        ({"mode": "collaboration"}, None, "Leave out the runtime"),
        ({"tasks": [{"id": "a", "role": "analyst", "goal": "Think."}]}, None, "plan"),
        ({"model": "openai/other"}, None, "own settings"),
        ({}, {}, "JARVIS_HERMES_URL"),
        ({}, {"hermes_url": "http://127.0.0.1:1"}, "JARVIS_HERMES_KEY"),
    ],
)
def test_what_hermes_cannot_honour_is_refused(jarvis, fields, settings, named):
    if settings is not None:
        point(jarvis, **settings)
    reply = jarvis.http.post("/api/runs", json={"goal": "Go.", "runtime": "hermes"} | fields)
    assert reply.status_code == 400 and named in reply.json()["error"]["message"]


def test_another_user_needs_the_owners_grant(jarvis):
    guest = {"Authorization": f"Bearer {jarvis.post('/api/tokens', user='guest')['token']}"}

    def chat():
        return jarvis.http.post("/api/conversations/chat", json={"message": "Hi", "runtime": "hermes"}, headers=guest)

    assert chat().status_code == 403
    jarvis.http.patch("/api/users/guest", json={"grants": ["hermes"]})
    assert chat().json()["answer"] == "Hello."


def test_a_restarted_hermes_is_reported_with_what_it_had_done(jarvis, hermes, model):
    model.script = commands("echo before", "rm -rf forgotten")
    approval(jarvis, run_id := submit(jarvis))
    hermes.kill()
    hermes.start()
    run = jarvis.wait(run_id, "failed")
    assert "restarted" in run["error"] and [each["result"]["output"] for each in run["actions"]] == ["before"]
    assert len(model.asks) == 2 and not jarvis.rows("/api/approvals?status=pending")
    assert not any(agent.KEY in log.read_text() for log in (jarvis.home / "logs").iterdir())
