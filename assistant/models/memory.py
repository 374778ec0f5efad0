from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Memory(models.Model):
    """Something that holds now. One that is superseded is deleted, and leaves its text in `replaces`."""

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
    key = models.TextField(blank=True, help_text="A new memory with the same key supersedes this one.")
    replaces = models.TextField(blank=True, help_text="The text of the memory that this one superseded.")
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
    """How far one of memory's chores has come for a user."""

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
    """Keeps a forgotten memory from being gathered again. It goes once all that was said before it has been read."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    digests = models.JSONField(help_text="Keyed hashes of its terms.")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"forgotten at {self.at}"
