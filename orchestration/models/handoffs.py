from django.db import models
from django.db.models import Q

from orchestration.models.base import Record
from orchestration.models.calls import Approval
from orchestration.models.tasks import Task


class Handoff(Record):
    """A request given to another runtime. The row is stored before the request is sent, so it is never sent twice."""

    class Outcome(models.TextChoices):
        COMPLETED = "completed"
        FAILED = "failed"
        STOPPED = "stopped"

    task = models.ForeignKey(Task, models.CASCADE, related_name="handoffs")
    request = models.TextField()
    remote_id = models.CharField(max_length=200, blank=True, help_text="Empty until the runtime has taken it.")
    unsent = models.BooleanField(default=False, help_text="The runtime turned it away, so it may be sent again.")
    stopping = models.BooleanField(default=False, help_text="Jarvis has asked the runtime to stop.")
    outcome = models.CharField(max_length=16, choices=Outcome, blank=True)
    output = models.TextField(blank=True, help_text="The answer, or why there is none.")
    counted = models.JSONField(default=dict, help_text="The usage that the run has been charged.")
    approval = models.ForeignKey(Approval, models.CASCADE, null=True, blank=True)
    question = models.CharField(max_length=64, blank=True, help_text="What `approval` answers, in the runtime's terms.")

    class Meta:
        indexes = [models.Index(fields=["created_at"], condition=Q(outcome=""), name="handoff_still_open")]

    def __str__(self) -> str:
        return self.remote_id or str(self.id)
