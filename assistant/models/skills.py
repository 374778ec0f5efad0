from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from orchestration.models import Run


class Skill(models.Model):
    """A skill as it was last read, and how far exactly those files are trusted."""

    class State(models.TextChoices):
        BROKEN = "broken"
        SANDBOX = "sandbox"
        REVIEW = "review"
        PROBATION = "probation"
        TRUSTED = "trusted"

    class Origin(models.TextChoices):
        ADDED = "added"
        PROJECT = "project"
        RECURRING = "recurring"
        GAP = "gap"

    USABLE = (State.PROBATION, State.TRUSTED)

    user = models.ForeignKey(User, models.CASCADE, related_name="skills", db_index=False)
    name = models.CharField(max_length=255)
    origin = models.CharField(max_length=16, choices=Origin, default=Origin.ADDED)
    created_at = models.DateTimeField(default=timezone.now)
    on_disk = models.BooleanField(default=False, help_text="It has a folder in the home, which this row follows.")
    folder = models.TextField(blank=True, help_text="A project's folder, which its scripts may read.")
    local_only = models.BooleanField(default=False, help_text="It serves only the local model.")

    hash = models.CharField(max_length=64, blank=True, help_text="Of all its files, with their names.")
    description = models.TextField(blank=True)
    triggers = models.JSONField(default=list, blank=True)
    scripts = models.JSONField(default=list, blank=True)
    main_script = models.TextField(blank=True, help_text="The one that runs if none is named.")
    server = models.TextField(blank=True)
    tools = models.JSONField(default=list, blank=True, help_text="What its server offered in the sandbox.")
    tests = models.JSONField(default=list, blank=True)
    requested_tools = models.TextField(blank=True, help_text="Its allowed-tools, which grants nothing.")

    enabled = models.BooleanField(default=True)
    state = models.CharField(max_length=16, choices=State, default=State.SANDBOX)
    note = models.TextField(blank=True, help_text="Why it is in this state.")
    uses = models.IntegerField(default=0, help_text="Since it entered this state.")
    successes = models.IntegerField(default=0, help_text="Since it entered this state; one a run at most.")
    entered_at = models.DateTimeField(default=timezone.now)
    test_due_at = models.DateTimeField(null=True, blank=True, db_index=True)
    tested_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "name"], name="one_skill_a_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def has_code(self) -> bool:
        return bool(self.scripts or self.server)

    @property
    def can_be_tested(self) -> bool:
        return bool(self.server or (self.scripts and self.tests))


class SkillFile(models.Model):
    """What a person reviews and what runs are both these rows, never the folder."""

    skill = models.ForeignKey(Skill, models.CASCADE, related_name="files")
    path = models.TextField()
    content = models.BinaryField()

    def __str__(self) -> str:
        return self.path


class SkillUse(models.Model):
    """A run's use of a skill on probation."""

    skill = models.ForeignKey(Skill, models.CASCADE, related_name="trials", db_index=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    counted = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["skill", "run"], name="one_use_a_run")]

    def __str__(self) -> str:
        return f"use {self.pk}"


class SkillIdea(models.Model):
    """Something that a skill might help with. It is kept once weighed, so that it is not weighed again."""

    user = models.ForeignKey(User, models.CASCADE, related_name="skill_ideas")
    origin = models.CharField(max_length=16, choices=Skill.Origin)
    words = models.JSONField()
    brief = models.TextField()
    model = models.CharField(max_length=200, blank=True)
    run = models.ForeignKey(Run, models.SET_NULL, null=True, blank=True, related_name="+")
    tries = models.IntegerField(default=0)
    open = models.BooleanField(default=True, db_index=True)

    def __str__(self) -> str:
        return self.brief[:60]
