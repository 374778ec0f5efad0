import pytest

from tests.support.scripted import call, chunk, raw_call, refuse, say, together
from tests.support.service import API_KEY, until
from tests.support.stage import ACCEPT, DONE, Held, actions, echo, step, task


def outcome(jarvis, reply, **options):
    """The run, whose answer is what the model was told of its one call."""
    jarvis.cast(root=[reply, echo])
    return jarvis.run(**options)


@pytest.mark.parametrize(
    ("edit", "status", "waiting_for"),
    [
        ({"enabled": False}, "completed", ""),
        ({"safe_for_worker_roles": False}, "completed", ""),
        ({"requires_confirmation": True}, "blocked", "person"),
        ({"permission_class": "dangerous"}, "blocked", "person"),
    ],
)
def test_an_edit_to_a_tools_row_holds_from_the_next_call(jarvis, edit, status, waiting_for):
    jarvis.cast(a=[call("append_line", text="one"), held := Held(call("append_line", text="two")), DONE])
    run = jarvis.submit(tasks=[task("a", "executor")])
    held.reached()
    with jarvis.edited("/api/tools/append_line", **edit):
        held.release()
        jarvis.until_task(run, "a", status=status, waiting_for=waiting_for)
    assert (jarvis.folder / "lines").read_text() == "one\n"


def test_a_tool_whose_row_has_a_side_effect_is_kept_from_the_verifier(jarvis):
    jarvis.cast(verifier=[call("list_files"), ACCEPT])
    with jarvis.edited("/api/tools/list_files", side_effect_scope="remote_state"):
        run = jarvis.run(tasks=[task("a")])
    assert "You may not use" in jarvis.asks(run, "verify")[1].results[0]["content"]


def test_a_tool_that_is_not_safe_in_parallel_takes_turns_across_runs(jarvis):
    with jarvis.edited("/api/tools/wait_for", safe_for_parallel_use=False):
        jarvis.submit(tasks=[step("w", "wait_for", name="first")])
        until((jarvis.folder / "first.began").exists)
        second = jarvis.submit(tasks=[step("w", "wait_for", name="first")])
        assert jarvis.until_task(second, "w", waiting_for="delay") and not jarvis.events(second, "agent.tool.start")
        (jarvis.folder / "first").touch()
        assert jarvis.end(second)["status"] == "completed"


@pytest.mark.parametrize(("structured", "kind"), [(True, dict), (False, str)])
def test_a_result_is_kept_as_structure_only_if_the_row_says_so(jarvis, structured, kind):
    with jarvis.edited("/api/tools/add_todo", returns_structured_evidence=structured):
        assert type(outcome(jarvis, call("add_todo", title="Milk"))["actions"][0]["result"]) is kind


def test_another_user_needs_a_grant_and_losing_it_holds_from_the_next_call(jarvis):
    with jarvis.signed_in_as("guest"):
        assert "granted" in outcome(jarvis, call("later", text="a"), folder=None)["answer"]
    jarvis.cast(root=[call("later", text="a"), held := Held(call("later", text="b")), echo])
    jarvis.http.patch("/api/users/guest", json={"grants": ["later"]})
    with jarvis.signed_in_as("guest"):
        run = jarvis.submit(folder=None)
    held.reached()
    jarvis.http.patch("/api/users/guest", json={"grants": []})
    held.release()
    with jarvis.signed_in_as("guest"):
        assert actions(jarvis.end(run)) == ["later"]


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (call("write_fiel", path="a", content="x"), "write_file"),
        (call("report_verdict", accept=True, reason="Trust me."), "no tool"),
        (call("write_file", path="a"), "content"),
        (call("write_file", path="a", content="x", mode="append"), "mode"),
        (raw_call("write_file", '{"path": "a", "content": "x"'), "Error"),
        (raw_call("write_file", '{"path": "a", "content": "ha', finish="length"), "Error"),
    ],
)
def test_a_malformed_call_does_not_run_and_the_model_is_told(jarvis, reply, told):
    run = outcome(jarvis, reply)
    assert (run["status"], run["actions"], list(jarvis.folder.iterdir())) == ("completed", [], [])
    assert told in run["answer"]


def test_two_streamed_calls_with_one_index_both_run(jarvis):
    calls = [call("append_line", text=text).message["tool_calls"][0] | {"index": 0} for text in ("one", "two")]
    jarvis.cast(root=[[*(chunk(tool_calls=[each]) for each in calls), chunk(finish="tool_calls")], DONE])
    jarvis.run()
    assert (jarvis.folder / "lines").read_text() == "one\ntwo\n"


def test_a_call_written_as_text_runs_but_a_quoted_one_does_not(jarvis):
    written = '{"name": "append_line", "arguments": {"text": "one"}}'
    jarvis.cast(root=[say(written), say(f"You could write `{written}` to do so.")])
    assert actions(jarvis.run()) == ["append_line"]


def test_a_promise_with_no_call_shows_that_no_action_was_taken(jarvis):
    jarvis.cast(root=say("I'll remind you."))
    assert jarvis.run("Remind me at five")["actions"] == []


def test_text_that_no_database_takes_does_not_stop_a_run(jarvis):
    run = outcome(jarvis, call("long_text", letter="\0", size=1))
    assert run["answer"] == "\ufffdEND-\ufffd"


def test_a_key_that_is_echoed_reaches_no_log_event_prompt_reply_or_row(jarvis):
    (jarvis.folder / "notes").write_text(f"The key is {API_KEY}")
    jarvis.cast(
        a=[call("read_file", path="notes"), call("add_todo", title=API_KEY), call(API_KEY), say(f"It is {API_KEY}.")],
        b=refuse(401, f"Incorrect API key provided: {API_KEY}"),
    )
    run = jarvis.run(f"Use {API_KEY}", tasks=[task("a", "executor", goal=API_KEY), task("b", needs="a")])
    assert run["status"] == "failed" and "jarvis setup" in run["error"] and len(jarvis.asks(run, "b")) == 1
    assert API_KEY not in str([run, jarvis.events(run["id"]), [ask.body for ask in jarvis.asks(run)]])
    stored = [*jarvis.home.glob("logs/*"), *jarvis.home.glob("jarvis.sqlite3*")]
    assert len(stored) > 3 and [path for path in stored if API_KEY.encode() in path.read_bytes()] == []


def test_tools_come_from_the_home_and_from_an_entry_point(jarvis):
    assert outcome(jarvis, call("convert_temperature", degrees=212, to="celsius"))["answer"] == "100.0"
    assert outcome(jarvis, call("greet", name="world"))["answer"] == "Hello, world."
    assert outcome(jarvis, call("later", text="async"))["answer"] == "ASYNC"


def test_a_broken_plug_in_is_reported_and_skipped(jarvis):
    [problem] = jarvis.get("/api/status")["plugin_problems"]
    assert "broken.py" in problem and "no_such_module" in problem


def test_the_examples_guard_blocks_a_call_before_anyone_is_asked(jarvis):
    run = outcome(jarvis, call("run_command", command="git push --force"))
    assert (run["status"], run["actions"]) == ("completed", []) and "Force-pushing" in run["answer"]


@pytest.mark.parametrize("text", ["break the guard", "break the async guard", "guard says no"])
def test_a_guard_that_fails_blocks_the_call(jarvis, text):
    assert "Blocked" in outcome(jarvis, call("append_line", text=text))["answer"]
    assert not (jarvis.folder / "lines").exists()


def test_the_examples_watchers_see_results_and_events_though_others_fail(jarvis):
    jarvis.cast(root=[call("append_line", text="break the watchers"), call("read_file", path="absent"), DONE])
    run, log = jarvis.run()["id"], jarvis.home / "house.log"
    until(lambda: f"{run} completed" in log.read_text())
    assert [line for line in log.read_text().splitlines() if run in line] == [
        f"{run} read_file failed",
        f"{run} completed",
    ]


def test_a_row_tool_that_fails_leaves_no_row(jarvis):
    run = outcome(jarvis, call("add_and_crash", title="Half made"))
    assert "Too late." in run["answer"] and not jarvis.todos("Half made")


@pytest.mark.parametrize(("kind", "ok"), [("plain", True), ("path", True), ("ring", False)])
def test_a_result_that_is_not_json_does_not_fail_the_run(jarvis, kind, ok):
    run = outcome(jarvis, call("odd_result", kind=kind))
    assert (run["status"], run["actions"][0]["ok"]) == ("completed", ok)


def test_reads_in_one_reply_run_together_and_a_write_waits_its_turn(jarvis):
    reads = [call("meet", name=name) for name in "abc"]
    write, read = call("write_file", path="note", content="written"), call("read_file", path="note")
    jarvis.cast(root=[together(*reads, write, read), DONE])
    run = jarvis.run()
    results = [result["content"] for result in jarvis.asks(run)[-1].results]
    assert results[:3] == ["a", "b", "c"] and results[4] == "written"


def test_a_plug_in_that_blocks_holds_up_no_other_run(jarvis):
    jarvis.cast(root=[call("meet", name="first"), DONE])
    waiting = jarvis.submit()
    jarvis.until_event(waiting, "agent.tool.start")
    jarvis.cast(root=[together(call("meet", name="second"), call("meet", name="third")), DONE])
    assert actions(jarvis.run()) == ["meet", "meet"] and actions(jarvis.end(waiting)) == ["meet"]
