from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from orchestration.models.base import Record
from orchestration.models.runs import Run
from orchestration.models.tasks import Agent, Task


class Thread(Record):
    class Kind(models.TextChoices):
        DIRECT = "direct"
        GROUP = "group"
        PERSON = "person"  # between the run's user and one agent

    run = models.ForeignKey(Run, models.CASCADE, related_name="threads")
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)  # the run's, for lists to index
    kind = models.CharField(max_length=8, choices=Kind)
    members: "models.ManyToManyField[Agent, Membership]" = models.ManyToManyField(
        Agent, through="Membership", related_name="threads"
    )

    class Meta:
        indexes = [models.Index(fields=["user", "created_at"])]

    def __str__(self) -> str:
        return f"{self.kind} {str(self.id)[:8]}"


class Membership(models.Model):
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="memberships", db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="memberships")
    read_up_to = models.BigIntegerField(default=0, help_text="The id of the last message delivered.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["thread", "agent"], name="one_seat_in_a_thread")]

    def __str__(self) -> str:
        return str(self.agent)


class Message(models.Model):
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="messages")
    sender = models.ForeignKey(Agent, models.CASCADE, null=True, blank=True, help_text="Empty: the user.")
    task = models.ForeignKey(Task, models.CASCADE, null=True, blank=True, help_text="The task that it is about.")
    content = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.content[:60]
