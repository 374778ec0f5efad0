from itertools import islice

from tests.support.outsider import new_role
from tests.support.scripted import call, chunk, say
from tests.support.stage import DONE, Held, frames, plan, task

SSE = {"Accept": "text/event-stream"}
CONTRACT_EVENTS = """run.started run.finished agent.created agent.wakeup agent.message.sent agent.message.received
    agent.tool.start agent.tool.result agent.task.assigned agent.task.progress agent.task.completed agent.verify.started
    agent.verify.completed agent.done agent.error approval.requested approval.decided checkpoint"""


def follow(jarvis, run, after=None):
    resumed = {} if after is None else {"Last-Event-ID": str(after)}
    return jarvis.http.stream("GET", f"/api/runs/{run}/events", headers=SSE | resumed)


def chat(jarvis, **body):
    return jarvis.http.stream("POST", "/api/conversations/chat/stream", json={"message": "Hello", **body})


def shown(events, text=""):
    for data in (event["data"] for event in events if event["type"] == "agent.stream"):
        text = ("" if data.get("reset") else text) + data["delta"]
    return text


def up_to_text(events):
    """Read until the first piece of the answer."""
    seen = []
    while not shown(seen):
        seen.append(next(events))
    return seen


def halting(pause, first, second):
    def chunks(ask):
        yield chunk(first)
        pause(ask)
        yield from second

    return chunks


def test_every_event_phase_and_checkpoint_is_stored_in_order(jarvis):
    jarvis.cast(
        root=[plan(task("a"), task("b")), DONE],
        a=[call("ask_user", question="Which?"), DONE],
        b=[call("report_failure", level="retry", reason="Busy."), DONE],
    )
    run = jarvis.submit()
    jarvis.post(f"/api/agents/{jarvis.agent(run, 'a')}/messages", content="Hello.")
    jarvis.decide(run, answer="That.")
    ended, events = jarvis.end(run), jarvis.events(run)
    assert {event["type"] for event in events} >= set(CONTRACT_EVENTS.split())
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert (events[0]["type"], events[-1]["type"]) == ("run.started", "run.finished")
    middle = ["tasks_planning", "tasks_ready", "task_dispatch", "task_result_collected", "verified"]
    expected = ["bootstrap.initialized", *(f"collaboration.{name}" for name in middle), "run.ended"]
    assert ended["checkpoint_history"] == expected
    assert ended["phase_history"][0] == "phase_0_bootstrap" and ended["phase_history"][-1] == ended["current_phase"]
    assert jarvis.rows(f"/api/runs/{run}/events?after=5&limit=7") == events[5:]


def test_a_reader_follows_live_and_goes_on_from_last_event_id(jarvis):
    jarvis.cast(a=(a := Held()))
    run = jarvis.submit(tasks=[task("a")])
    with follow(jarvis, run) as reply:
        first = list(islice(frames(reply), 4))
    with follow(jarvis, run, after=4) as reply:
        events = frames(reply)
        rest = [next(events)]
        a.release()
        rest += events
    assert [event["seq"] for event in first + rest if event["seq"]] == [event["seq"] for event in jarvis.events(run)]
    assert rest[-1]["data"] == jarvis.show(run)


def test_the_answer_streams_before_it_is_finished_and_a_reconnection_does_not_double_it(jarvis):
    jarvis.cast(root=halting(pause := Held(), "One two three ", [chunk("four.", finish="stop")]))
    run = jarvis.submit()
    with follow(jarvis, run) as reply:
        before = up_to_text(frames(reply))
    with follow(jarvis, run, after=max(event["seq"] or 0 for event in before)) as reply:
        pause.release()
        assert shown(frames(reply), shown(before)) == "One two three four."


def test_a_cut_stream_is_retried_with_no_doubled_text(jarvis):
    jarvis.cast(root=[halting(pause := Held(), "One two three ", []), say("One two three four.")])
    with chat(jarvis) as reply:
        events = up_to_text(coming := frames(reply))
        pause.release()
        events += coming
    assert "".join(event["data"].get("delta", "") for event in events) == "One two three four."
    assert (events[-1]["type"], events[-1]["data"]["answer"]) == ("run.finished", "One two three four.")


def test_a_retry_that_says_something_else_replaces_what_was_shown(jarvis):
    jarvis.cast(root=[halting(pause := Held(), "One two three ", []), say("Something else.")])
    with chat(jarvis) as reply:
        events = up_to_text(coming := frames(reply))
        pause.release()
        assert shown([*events, *coming]) == "Something else."


def test_reasoning_reaches_neither_the_stream_nor_the_answer(jarvis):
    unclosed = [chunk("<thi"), chunk("nk>PRIVATE thoughts", finish="stop")]
    jarvis.cast(root=[unclosed, say("Hello.")])
    with chat(jarvis) as reply:
        events = list(frames(reply))
    assert shown(events) == "Hello." and "PRIVATE" not in str(events)


def test_an_answer_that_is_not_verified_is_not_streamed_in_collaboration_mode(jarvis):
    jarvis.cast(root=[say("All done, I promise."), plan(task("a")), say("Checked.")])
    with chat(jarvis, mode="collaboration") as reply:
        events = list(frames(reply))
    assert shown(events) == "Checked."
    assert [bool(ask.body.get("stream")) for ask in jarvis.asks(events[-1]["data"], "root")] == [False, False, True]


def test_wait_holds_the_reply_until_the_run_ends_or_the_time_is_up(jarvis):
    jarvis.cast(root=(root := Held()))
    run = jarvis.submit()
    root.reached()
    assert jarvis.get(f"/api/runs/{run}?wait=0.1")["status"] == "running"
    with jarvis.http.stream("GET", f"/api/runs/{run}?wait=50") as reply:
        root.release()
        reply.read()
    assert reply.json()["status"] == "completed"


def test_a_reader_learns_of_a_stall_although_no_signal_announces_it(jarvis):
    jarvis.post("/api/remote/join-tokens", roles=[role := new_role()])
    run = jarvis.submit(tasks=[task("a", role)])
    with follow(jarvis, run) as reply:
        stalled = next(event for event in frames(reply) if event["type"] == "run.stalled")
    assert f"No {role} agent is online." in stalled["data"]["waiting_reason"]
    jarvis.post(f"/api/runs/{run}/cancel")
