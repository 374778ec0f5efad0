"""A remote agent that a test drives call by call, with the least that the protocol asks for."""

from uuid import uuid4

from tests.support.service import until


def new_role():
    """Roles outlive a test, and so would their agents' claims."""
    return f"r{uuid4().hex[:8]}"


class Outsider:
    def __init__(self, jarvis, role=None, token=None, **identity):
        self.jarvis, self.role, self.token = jarvis, role or new_role(), token or jarvis.post("/api/tokens")["token"]
        self.joined = self.post("register", **{"name": "far", "role": self.role} | identity)
        self.id, self.token = self.joined.json().get("agent_id"), self.joined.json().get("token")

    def post(self, call, **body):
        headers = {"Authorization": f"Bearer {self.token}"}
        return self.jarvis.http.post(f"/api/remote/{call}", json=body or None, headers=headers)

    def claim(self, **body):
        reply = self.post("claim?wait=30", **body)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def on(self, task, call, **body):
        return self.post(f"tasks/{task['task_id']}/{call}", **{"lease": task["lease"]} | body)

    def finish(self, task, summary="Done.", evidence=(), **body):
        reply = self.on(task, "result", summary=summary, evidence=evidence, **body)
        assert reply.status_code == 200, reply.text

    def fail(self, task, level, reason="No luck."):
        reply = self.on(task, "failure", level=level, reason=reason)
        assert reply.status_code == 200, reply.text

    def abandons(self):
        return self.post("heartbeat").json()["abandon"]

    def row(self):
        return next(row for row in self.jarvis.rows("/api/remote/agents") if row["id"] == self.id)

    def until_offline(self):
        until(lambda: self.row()["status"] == "offline")
