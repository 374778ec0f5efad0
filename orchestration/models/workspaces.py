from django.db import models

from orchestration.models.base import Record
from orchestration.models.tasks import Task


class Blob(models.Model):
    """A file of the default storage."""

    folder = models.CharField(max_length=100)
    name = models.CharField(max_length=100)
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["folder", "name"], name="one_blob_a_name")]

    def __str__(self) -> str:
        return self.name


class Workspace(models.Model):
    """The files of an isolated or remote task, as two stored trees. What differs between them is its work."""

    task = models.OneToOneField(Task, models.CASCADE, primary_key=True)
    round_id = models.UUIDField(null=True, blank=True, help_text="The round for which `start` was made.")
    started_at = models.DateTimeField()
    start = models.CharField(max_length=64)
    end = models.CharField(max_length=64)
    commit = models.CharField(max_length=64, blank=True, help_text="The repository's HEAD at the start.")
    branch = models.TextField(blank=True, help_text="What the user had checked out when the task first began.")
    conflicts = models.JSONField(default=list, blank=True, help_text="Files that it was given to resolve.")

    def __str__(self) -> str:
        return f"workspace {str(self.task_id)[:8]}"


class ServerCall(Record):
    """Something that a worker on another host asks the server to do in a run's folder."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="+")
    lease = models.IntegerField()
    name = models.CharField(max_length=40)
    arguments = models.JSONField()
    reply = models.JSONField(null=True, blank=True, help_text="{value} or {refusal}, once it is done.")

    class Meta:
        db_table = "orchestration_errand"

    def __str__(self) -> str:
        return self.name
