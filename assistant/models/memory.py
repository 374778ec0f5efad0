from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Memory(models.Model):
    """Something that holds now. One that no longer does is moved to `Superseded`."""

    LONGEST_TEXT = 4000

    class Layer(models.TextChoices):
        EPISODE = "episode", _("Episode")
        PROJECT = "project", _("Project")
        KNOWLEDGE = "knowledge", _("Knowledge")
        PERSONA = "persona", _("Preference")

    class Source(models.TextChoices):
        USER = "user", _("Written by you")
        CONVERSATION = "conversation", _("From a conversation")
        READING = "reading", _("From something an agent read")
        DISCOVERY = "discovery", _("From a discovery")
        PROJECT = "project", _("From a project")
        HABIT = "habit", _("From a habit")

    OUTSIDE = (Source.READING, Source.DISCOVERY, Source.PROJECT)  # someone other than the user may have written these

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memories", db_index=False)
    layer = models.CharField(max_length=16, choices=Layer)
    text = models.TextField()
    at = models.DateTimeField(default=timezone.now, help_text="When it happened, or was learnt.")
    source = models.CharField(max_length=16, choices=Source, default=Source.USER)
    run = models.ForeignKey("orchestration.Run", models.SET_NULL, null=True, blank=True, related_name="+")
    key = models.TextField(blank=True, help_text="A new memory with the same key takes its place.")
    local_only = models.BooleanField(default=False, help_text="No model but the local one may see it.")

    number = models.IntegerField(default=0, help_text="Its place among the user's memories.")
    sitting = models.IntegerField(default=0, help_text="The number of the first in its unbroken series of episodes.")
    embedded = models.BooleanField(default=False)
    consolidated = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "memories"
        indexes = [
            models.Index(fields=["user", "id"], name="memory_listed"),
            models.Index(fields=["user", "layer", "id"], name="memory_in_layer"),
            models.Index(fields=["user", "number"], name="memory_in_order"),
            models.Index(fields=["user", "at"], name="memory_in_time"),
            models.Index(fields=["user", "key"], name="memory_by_key"),
            models.Index(fields=["user", "id"], condition=Q(embedded=False), name="memory_to_embed"),
            models.Index(fields=["user", "id"], condition=Q(consolidated=False), name="memory_to_consolidate"),
        ]
        constraints = [models.CheckConstraint(condition=~Q(text=""), name="memory_has_text")]

    def __str__(self) -> str:
        return self.text[:80]

    @property
    def replaces(self) -> str:
        """The text of the newest memory that this one superseded."""
        return next((each.text for each in self.superseded.all()), "")


class Superseded(models.Model):
    """A memory that consolidation judged to be out of date. No model sees it, and its user can bring it back."""

    KEPT = ("id", "user_id", "layer", "text", "at", "source", "run_id", "local_only")

    id = models.BigIntegerField(primary_key=True, help_text="The id that it had as a memory.")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    successor = models.ForeignKey(Memory, models.CASCADE, related_name="superseded")
    layer = models.CharField(max_length=16, choices=Memory.Layer)
    text = models.TextField()
    at = models.DateTimeField()
    source = models.CharField(max_length=16, choices=Memory.Source)
    run = models.ForeignKey("orchestration.Run", models.SET_NULL, null=True, blank=True, related_name="+")
    local_only = models.BooleanField(default=False)

    class Meta:
        verbose_name = "superseded memory"
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.text[:80]


class Mention(models.Model):
    """The index of words: a memory holds a term. It repeats enough of the memory for a search to need no join."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    user_id = models.IntegerField()
    term = models.CharField(max_length=40)
    number = models.IntegerField()
    sitting = models.IntegerField()
    weight = models.FloatField()

    class Meta:
        indexes = [models.Index(fields=["user_id", "term", "number", "sitting", "weight"], name="mention_of_term")]

    def __str__(self) -> str:
        return self.term


class Vector(models.Model):
    """A memory's meaning, as 16-bit floats."""

    memory = models.OneToOneField(Memory, models.CASCADE, related_name="+")
    user_id = models.IntegerField()
    number = models.IntegerField()
    model = models.TextField(db_index=True)
    data = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["user_id", "id"], name="vector_of_user")]

    def __str__(self) -> str:
        return f"vector of memory {self.memory_id}"


class Tally(models.Model):
    """How much a user has in one layer, so that saying so reads no memory."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    layer = models.CharField(max_length=16)
    count = models.IntegerField(default=0)
    size = models.BigIntegerField(default=0, help_text="Bytes of text.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "layer"], name="one_tally_a_layer")]

    def __str__(self) -> str:
        return self.layer


class Progress(models.Model):
    """How far one of memory's background runs has come for a user."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    chore = models.CharField(max_length=64)
    up_to = models.DateTimeField(help_text="Requests that ended by then have been read.")
    run = models.ForeignKey("orchestration.Run", models.SET_NULL, null=True, blank=True, related_name="+")
    tries = models.IntegerField(default=0, help_text="Since the chore last reported.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "chore"], name="one_progress_a_chore")]

    def __str__(self) -> str:
        return self.chore


class Forgotten(models.Model):
    """The trace of a forgotten memory, by which it is recognised in what was said before."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    statements = models.JSONField(default=list, help_text="Hashes of the terms of each sentence.")
    run = models.ForeignKey("orchestration.Run", models.SET_NULL, null=True, blank=True, related_name="+")
    memory = models.ForeignKey(
        Memory,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="Set if this is only an earlier wording of a memory that is still held.",
    )
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"forgotten at {self.at}"
