from django.conf import settings
from django.db import models
from django.utils import timezone


class Project(models.Model):
    """A folder that the owner confirmed. Its name, state, open items and deadline come from its own notes."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="projects", db_index=False)
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=32)
    path = models.TextField()
    state = models.TextField(blank=True)
    open_items = models.JSONField(default=list, blank=True)
    deadline = models.DateField(null=True, blank=True)
    triggers = models.JSONField(default=list, blank=True, help_text="Words by which a request means this project.")
    watch = models.ForeignKey("assistant.Watch", models.SET_NULL, null=True, blank=True, related_name="projects")
    owns_watch = models.BooleanField(default=True, help_text="The folder was not watched before it was confirmed.")
    local_only = models.BooleanField(default=False, help_text="No model but the local one is told of it.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["user", "id"], name="project_listed")]
        constraints = [models.UniqueConstraint(fields=["user", "path"], name="one_project_a_folder")]

    def __str__(self) -> str:
        return self.name


class Welcome(models.Model):
    """The offer to explore has been made to this user."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")

    def __str__(self) -> str:
        return str(self.user)
