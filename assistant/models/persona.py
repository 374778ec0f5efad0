from django.conf import settings
from django.db import models
from django.utils import timezone


class Rule(models.Model):
    """What code enforces of a preference. It is deleted with that memory."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="rules")
    memory = models.OneToOneField("assistant.Memory", models.CASCADE, related_name="rule")
    quiet = models.JSONField(default=list, blank=True, help_text="[weekdays, start, end], in minutes from midnight.")
    language = models.CharField(max_length=16, blank=True)

    def __str__(self) -> str:
        return f"Rule of memory {self.memory_id}"


class LanguageSwitch(models.Model):
    """A preference has set the account's language, which goes back when the preference ends."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
    before = models.CharField(max_length=16, blank=True)
    after = models.CharField(max_length=16)

    def __str__(self) -> str:
        return self.after


class Habit(models.Model):
    """A subject that the user keeps asking about, and for which a reminder has been offered."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="habits", db_index=False)
    subject = models.CharField(max_length=100)
    days = models.PositiveSmallIntegerField(help_text="On how many days it had been asked about.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "subject"], name="one_offer_a_habit")]

    def __str__(self) -> str:
        return self.subject
