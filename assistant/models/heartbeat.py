from datetime import time

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone


class Watch(models.Model):
    """A folder on the server whose changes Jarvis weighs."""

    MOST_FAILURES = 3

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="watches", db_index=False)
    path = models.TextField()
    local_only = models.BooleanField(default=False, help_text="Only the local model sees what comes from it.")
    agreed_to = models.TextField(help_text="Who the user was told would see its contents.")
    from_settings = models.BooleanField(default=False, help_text="It lasts for as long as `watch_paths` names it.")
    left_out = models.JSONField(default=list, blank=True, help_text="Folders in it that the user has given up.")
    last_change_at = models.DateTimeField(null=True, blank=True, help_text="When a text file in it was last written.")
    scanned_at = models.DateTimeField(null=True, blank=True)
    noted = models.BigIntegerField(default=0, help_text="The watcher's mark, as the last scan found it.")
    put_off = models.PositiveSmallIntegerField(default=0, help_text="Heartbeats in a row that found it unsettled.")
    pending = models.TextField(blank=True, help_text="Differences on which no model has reported yet.")
    run = models.ForeignKey("orchestration.Run", models.SET_NULL, null=True, blank=True, related_name="+")
    failures = models.PositiveSmallIntegerField(default=0, help_text="Failed runs in a row.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "watched folder"
        constraints = [models.UniqueConstraint(fields=["user", "path"], name="one_watch_a_folder")]

    def __str__(self) -> str:
        return self.path


class Listing(models.Model):
    """One directory of a watched folder, as the last scan found it."""

    watch = models.ForeignKey(Watch, models.CASCADE, related_name="listings")
    name = models.TextField(blank=True)
    digest = models.CharField(max_length=64)
    files = models.JSONField(help_text="The size and time of each file.")

    def __str__(self) -> str:
        return self.name


class Copy(models.Model):
    """What a text file held at the last scan, with secrets masked."""

    watch = models.ForeignKey(Watch, models.CASCADE, related_name="copies")
    name = models.TextField()
    size = models.IntegerField()
    text = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name


class Discovery(models.Model):
    LONGEST_TITLE, LONGEST_CONTENT, LONGEST_ACTION = 200, 2000, 1000

    class Kind(models.TextChoices):
        CHANGE = "change"
        REFLECTION = "reflection"
        NOTICE = "notice"
        BRIEFING = "briefing"

    BY_MODEL = (Kind.CHANGE, Kind.REFLECTION)

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="discoveries")
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.NOTICE)
    key = models.CharField(max_length=64, help_text="A digest of what it is about.")
    title = models.CharField(max_length=LONGEST_TITLE)
    content = models.TextField()
    importance = models.PositiveSmallIntegerField()
    suggested_action = models.TextField(blank=True)
    folder = models.TextField(blank=True)
    local_only = models.BooleanField(default=False)
    acknowledged = models.BooleanField(default=False)
    held = models.BooleanField(default=False, help_text="Its notification waits for the end of quiet hours.")
    run = models.ForeignKey("orchestration.Run", models.SET_NULL, null=True, blank=True, related_name="+")
    action_run = models.ForeignKey("orchestration.Run", models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "discoveries"
        indexes = [
            models.Index(fields=["user", "created_at"], name="discovery_dated"),
            models.Index(fields=["user", "id"], condition=Q(acknowledged=False), name="discovery_unread"),
            models.Index(fields=["user", "id"], condition=Q(held=True), name="discovery_held"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["user", "key"], name="one_discovery_a_key"),
            models.CheckConstraint(condition=Q(importance__range=(1, 5)), name="discovery_importance"),
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def by_model(self) -> bool:
        return self.kind in self.BY_MODEL


class Rhythm(models.Model):
    """A user's choices for the heartbeat, and where it has got to."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
    briefing_at = models.TimeField(null=True, blank=True, default=time(8), help_text="Empty: no morning briefing.")
    desktop = models.BooleanField(default=True, help_text="Show the owner's notifications on the server's desktop.")
    shown = models.BigIntegerField(default=0, help_text="The last notification that the desktop was given.")
    reflected_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.user)
