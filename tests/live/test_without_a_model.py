"""A service with no model: written plans, and what its own absences do to those who wait on it."""

import json
import os
import signal
from pathlib import Path

import pytest

from tests.support.agents import Agents
from tests.support.service import Service, until
from tests.support.stage import step, task

STEPS = Path(__file__).parents[2] / "examples/plans/steps.yaml"


@pytest.fixture(scope="module")
def jarvis():
    with Service() as service:
        yield service


def test_a_plan_of_steps_and_checks_runs(jarvis):
    run = jarvis.json("run", str(STEPS))
    assert (run["verification_status"], run["usage"]["model_calls"]) == ("passed", 0)
    assert (jarvis.folder / "sorted.txt").read_text() == "apple\nfig\npear\n"


def test_ids_and_arguments_that_look_like_other_things_stay_as_typed(jarvis):
    (jarvis.folder / "odd.yaml").write_text("""
        goal: no
        budget: {max_parallel_tasks: 1}
        tasks:
          - {id: no, tool: write_file, arguments: {path: 007, content: 1.10}, check: true}
          - {id: 1.1, tool: write_file, arguments: {path: 7, content: false}, depends_on: no}
          - {id: 1.10, tool: run_command, arguments: {command: true, network: no, timeout: 30}, depends_on: [1.1]}
          - {id: 发布, tool: read_file, arguments: {path: 007}, depends_on: [1.10]}
    """)
    assert [each["id"] for each in jarvis.json("run", "odd.yaml")["tasks"]] == ["no", "1.1", "1.10", "发布"]
    assert [(jarvis.folder / name).read_text() for name in ("007", "7")] == ["1.10", "false"]


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        (step("b", "write_file", path="b"), "content: Field required"),
        (step("b", "read_file", file="a"), "read_file takes path"),
        (step("b", "run_command", command="ls", timeout="soon"), "timeout"),
        (step("b", "run_command", command="ls", timeout=10**6), "3600"),
        (step("b", "list_files") | {"on_failure": "rework"}, "depends_on"),
        (task("b", arguments={"path": "a"}), "arguments"),
        (step("b", "list_files") | {"role": "far"}, "remote role"),
    ],
)
def test_a_bad_plan_is_refused_before_anything_runs(jarvis, wrong, cause):
    jarvis.post("/api/remote/join-tokens", roles=["far"])
    runs = jarvis.rows("/api/runs")
    reply = jarvis.http.post("/api/runs", json={"goal": "Go.", "tasks": [step("a", "list_files"), wrong]})
    message = reply.json()["error"]["message"]
    assert message.startswith("Task 'b'") and cause in message and jarvis.rows("/api/runs") == runs


def test_an_agent_keeps_a_finished_result_through_a_restart(jarvis, tmp_path):
    with Agents(jarvis) as agents:
        program = f"echo started >> {tmp_path}/log; until [ -e {tmp_path}/go ]; do sleep 0.1; done; echo kept | tee out"
        agent = agents.start("steady", program)
        run = jarvis.submit(tasks=[task("a", "steady")])
        until((tmp_path / "log").exists)
        jarvis.cli("rest")
        (tmp_path / "go").touch()
        assert any("Trying again" in line for line in agent.stderr)
        jarvis.start()
        until(lambda: jarvis.get(f"/api/runs/{run}")["tasks"][0]["status"] == "completed")
    assert ((tmp_path / "log").read_text(), (jarvis.folder / "out").read_text()) == ("started\n", "kept\n")


def test_a_role_that_no_worker_serves_waits_and_says_why(jarvis):
    (jarvis.folder / "plan.json").write_text(json.dumps({"goal": "Go.", "tasks": [step("a", "list_files")]}))
    [general] = jarvis.pids("worker")
    narrow = jarvis.spawn("worker", "--roles", "analyst")
    until(lambda: len(jarvis.get("/api/status")["workers"]) == 2, 90)
    os.kill(general, signal.SIGSTOP)
    try:
        cli = jarvis.spawn("run", "plan.json")
        assert "No worker serves the role executor" in cli.stderr.readline()
        assert "--roles executor" in jarvis.cli("show", jarvis.rows("/api/runs")[0]["id"]).stdout
    finally:
        os.kill(general, signal.SIGCONT)
        narrow.terminate()
    assert cli.wait(60) == 0
