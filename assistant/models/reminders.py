from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from assistant import cron


class Reminder(models.Model):
    LONGEST_TEXT = 2000

    class Status(models.TextChoices):
        ACTIVE = "active"
        PAUSED = "paused"
        DONE = "done"
        CANCELLED = "cancelled"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="reminders", db_index=False)
    text = models.TextField(max_length=LONGEST_TEXT)
    at = models.DateTimeField(help_text="The next occurrence; once done, the last.")
    cron = models.CharField(max_length=cron.LONGEST, blank=True, help_text="Empty for a one-off.")
    status = models.CharField(max_length=16, choices=Status, default=Status.ACTIVE)
    starts_run = models.BooleanField(default=False, help_text="The text is a request for the agents.")
    local_only = models.BooleanField(db_default=False, default=False, help_text="No other model may see it.")
    run = models.ForeignKey(
        "orchestration.Run",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        db_index=False,
        help_text="The run whose outcome has yet to be delivered.",
    )
    author = models.ForeignKey(
        "orchestration.Run",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        editable=False,
        help_text="The run whose agent wrote the text. Empty if the user did.",
    )
    run_status = models.CharField(max_length=16, blank=True, help_text="That run's status when last seen.")
    failures = models.PositiveSmallIntegerField(default=0, help_text="Failed runs in a row.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["user", "status", "id"], name="reminder_listed"),
            models.Index(
                fields=["user", "at", "id"], condition=Q(status="active") | Q(status="paused"), name="reminder_upcoming"
            ),
            # The tick's two questions: what is due, and whose run is under way.
            models.Index(fields=["status", "at"], name="reminder_due"),
            models.Index(fields=["run"], condition=Q(run__isnull=False), name="reminder_running"),
        ]
        constraints = [models.CheckConstraint(condition=~Q(text=""), name="reminder_has_text")]

    def __str__(self) -> str:
        return self.text[:80]


class Notification(models.Model):
    class Kind(models.TextChoices):
        REMINDER = "reminder"
        ANSWER = "answer"
        FAILURE = "failure"
        WAITING = "waiting"
        DISCOVERY = "discovery"
        PAUSED = "paused"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="notifications")
    kind = models.CharField(max_length=16, choices=Kind)
    text = models.TextField()
    reminder = models.ForeignKey(Reminder, models.SET_NULL, null=True, blank=True, related_name="notifications")
    due_at = models.DateTimeField(null=True, blank=True, help_text="The occurrence that this delivers.")
    late = models.BooleanField(default=False)
    run = models.ForeignKey("orchestration.Run", models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["reminder", "due_at"], name="one_notification_per_occurrence")]

    def __str__(self) -> str:
        return self.text[:80]
