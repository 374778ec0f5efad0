import json
import socket
from contextlib import ExitStack

import psutil

from tests.support.outsider import Outsider, new_role
from tests.support.service import until
from tests.support.stage import task


def test_an_unknown_role_becomes_remote_and_a_local_one_is_refused(jarvis):
    far = Outsider(jarvis)
    assert jarvis.get(f"/api/roles/{far.role}")["remote"] and far.row()["status"] == "online"
    assert [Outsider(jarvis, role).joined.status_code for role in ("executor", "verifier", "No Good")] == [
        409,
        409,
        400,
    ]
    assert not jarvis.http.patch("/api/roles/executor", json={"remote": True}).json()["remote"]


def test_a_join_token_only_registers_for_its_roles_until_it_expires(jarvis):
    role = new_role()
    token = jarvis.cli("remote", "invite", role).stdout.strip()
    assert Outsider(jarvis, role, token).joined.status_code == 201
    assert Outsider(jarvis, new_role(), token).joined.status_code == 403
    for method, path in ("GET", "/api/runs"), ("POST", "/api/remote/claim"), ("POST", "/api/remote/join-tokens"):
        assert jarvis.http.request(method, path, headers={"Authorization": f"Bearer {token}"}).status_code == 401
    brief = jarvis.post("/api/remote/join-tokens", roles=[role], expires_in=1)["token"]
    until(lambda: Outsider(jarvis, role, brief).joined.status_code == 401)


def test_an_agents_token_serves_the_agents_calls_alone(jarvis):
    far = Outsider(jarvis)
    for method, path in ("GET", "runs"), ("POST", "tokens"), ("GET", "remote/agents"), ("POST", "remote/register"):
        reply = jarvis.http.request(method, f"/api/{path}", headers={"Authorization": f"Bearer {far.token}"})
        assert reply.status_code == 401, path
    assert jarvis.http.post("/api/remote/claim").status_code == 401 and far.abandons() == []


def test_a_revoked_agents_task_goes_to_another_at_once(jarvis):
    first = Outsider(jarvis)
    run = jarvis.submit(tasks=[task("a", first.role)])
    claim = first.claim()
    assert first.row()["working_on"] == [claim["task_id"]]
    jarvis.cli("remote", "revoke", first.id[:8])
    assert first.on(claim, "result", summary="Late.").status_code == 401 and first.row()["status"] == "revoked"
    second = Outsider(jarvis, first.role)
    second.finish(second.claim())
    assert jarvis.end(run)["status"] == "completed"


def test_a_silent_agent_goes_offline_and_its_task_and_feedback_to_another(jarvis):
    first = Outsider(jarvis)
    run = jarvis.submit(tasks=[task("a", first.role, expected_evidence=["build"])])
    first.finish(first.claim())
    lost = first.claim()
    with jarvis.configured("agent_offline_seconds = 1.5"):
        assert Outsider(jarvis).post("claim?wait=3600").status_code == 204  # an open claim is no sign of life
        first.until_offline()
    second = Outsider(jarvis, first.role)
    claim = second.claim()
    assert claim["feedback"] == lost["feedback"] != ""
    assert first.abandons() == [lost["task_id"]] and first.row()["status"] == "online"
    assert first.on(lost, "result", summary="Late.").status_code == 409
    second.finish(claim, evidence=[{"tool": "build", "ok": True}])
    assert jarvis.end(run)["status"] == "completed"


def test_a_claim_whose_reply_was_lost_is_given_again(jarvis):
    far = Outsider(jarvis)
    run = jarvis.submit(tasks=[task("a", far.role)])
    lost = far.claim()
    assert far.post("claim", working_on=[lost["task_id"]]).status_code == 204
    assert far.claim(working_on=[]) == lost
    with jarvis.configured("agent_offline_seconds = 9"):
        assert far.claim() == lost
        far.on(lost, "progress", message="It has arrived.")
        assert far.post("claim?wait=1.5").status_code == 204
    far.finish(lost)
    assert jarvis.end(run)["status"] == "completed"


def test_waiting_claims_hold_no_threads(jarvis):
    far, web = Outsider(jarvis), psutil.Process(jarvis.pids("web")[0])
    request = f"POST /api/remote/claim?wait=60 HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {far.token}\r\n\r\n"
    with ExitStack() as stack:
        for _ in range(60):
            line = stack.enter_context(socket.create_connection(("127.0.0.1", jarvis.http.base_url.port)))
            line.sendall(request.encode())
        assert far.post("claim?wait=1").status_code == 204
        until(lambda: web.num_threads() < 30)


def test_a_task_that_nobody_is_online_for_waits_and_says_why(jarvis):
    role = new_role()
    jarvis.post("/api/remote/join-tokens", roles=[role])
    (jarvis.folder / "plan.json").write_text(json.dumps({"goal": "Go.", "tasks": [task("a", role)]}))
    why = f"No {role} agent is online."
    with jarvis.spawn("run", "plan.json") as cli:
        assert why in cli.stderr.readline()
        run = jarvis.show(jarvis.rows("/api/runs")[0]["id"])
        assert run["status"] == "running" and why in run["waiting_reason"] and why in run["tasks"][0]["waiting_reason"]
        assert why in jarvis.events(run["id"])[-1]["data"]["waiting_reason"]
        far = Outsider(jarvis, role)
        assert jarvis.show(run["id"])["waiting_reason"] == ""
        far.finish(far.claim())
        assert cli.wait(30) == 0


def test_the_planner_sees_who_is_online_and_what_they_can_do(jarvis):
    far, gone = Outsider(jarvis, name="mac-mini", description="Builds iOS apps."), Outsider(jarvis, name="gone")
    gone.post("leave")
    lines = jarvis.asks(jarvis.run())[0].messages[0]["content"].splitlines()
    told = {line.split()[1].rstrip(":"): line for line in lines if line.startswith("- ")}
    assert "mac-mini" in told[far.role] and "Builds iOS apps." in told[far.role]
    assert "Nobody is online" in told[gone.role]


def test_other_users_get_a_remote_role_only_by_grant(jarvis):
    far = Outsider(jarvis)
    tasks = [task("a", far.role)]
    with jarvis.signed_in_as("guest"):
        assert "grant" in jarvis.refusal("/api/runs", goal="Go.", tasks=tasks)[1]
        assert far.role not in jarvis.asks(jarvis.run(folder=None))[0].text
        assert Outsider(jarvis).joined.status_code == 403 == jarvis.refusal("/api/remote/agents", "GET")[0]
        assert jarvis.refusal("/api/remote/join-tokens", roles=["mine"])[0] == 403
    jarvis.cli("user", "grant", "guest", f"role:{far.role}")
    with jarvis.signed_in_as("guest"):
        run = jarvis.submit(tasks=tasks, folder=None)
        far.finish(far.claim())
        assert jarvis.end(run)["status"] == "completed"
        run = jarvis.submit(tasks=[task("a", far.role, check="true")], folder=None)
        jarvis.decide(run)
        assert "owner did not approve" in jarvis.end(run)["error"]
