from django.db import models

from orchestration.models.accounts import Token
from orchestration.models.base import Record
from orchestration.models.catalog import Role
from orchestration.models.tasks import Task


class RemoteAgent(Record):
    """A program that does one role's tasks over HTTP. A task that it holds has its id as `worker_id`."""

    name = models.CharField(max_length=100)
    role = models.ForeignKey(Role, models.CASCADE, related_name="remote_agents")
    description = models.CharField(max_length=500, blank=True, help_text="What a planner reads about it.")
    token = models.OneToOneField(Token, models.SET_NULL, null=True, blank=True, related_name="agent")
    online = models.BooleanField(default=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.name} ({self.role_id})"

    @property
    def status(self) -> str:
        return "revoked" if self.token_id is None else "online" if self.online else "offline"


class Assignment(Record):
    """A task that an agent was given. It outlives the lease, until the agent has been told to abandon the task."""

    agent = models.ForeignKey(RemoteAgent, models.CASCADE, related_name="assignments", db_index=False)
    task = models.ForeignKey(Task, models.CASCADE, related_name="assignments")
    lease = models.IntegerField()
    sent_at = models.DateTimeField(null=True, blank=True, help_text="Empty once the agent has shown that it arrived.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "task"], name="one_assignment_of_a_task")]

    def __str__(self) -> str:
        return f"lease {self.lease}"

    @property
    def stands(self) -> bool:
        return self.task.running and self.task.lease == self.lease
