"""Preferences, and enforcing those that code can."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from assistant.models.memory import Memory
from assistant.models.persona import LanguageSwitch, Rule
from assistant.persona import queries, wishes
from orchestration.models import Profile


@transaction.atomic
def learn(memory: Memory) -> None:
    """Enforce what can be enforced of a memory that was just stored or edited."""
    text = memory.text if memory.layer == Memory.Layer.PERSONA else ""
    quiet, language = wishes.quiet_hours(text), wishes.language(text)
    Rule.objects.filter(memory=memory).delete()
    if quiet or language:
        Rule.objects.create(user=memory.user, memory=memory, quiet=quiet, language=language)
    settle_language(memory.user)


@transaction.atomic
def settle_language(user: User) -> None:
    """The newest preference sets the account's language. With none left, the earlier language comes back, unless
    another has been chosen by hand meanwhile."""
    profile = Profile.objects.select_for_update().filter(user=user)
    present = profile.values_list("language", flat=True).first()
    wanted = queries.rules(user).exclude(language="").values_list("language", flat=True).first()
    switch = LanguageSwitch.objects.filter(user=user).first()
    if present is None or wanted == (switch and switch.after):
        return
    own = switch.before if switch and present == switch.after else present
    profile.update(language=wanted or own)
    LanguageSwitch.objects.filter(user=user).delete()
    if wanted:
        LanguageSwitch.objects.create(user=user, before=own, after=wanted)


@receiver(post_delete, sender=Rule)
def _ended(instance: Rule, origin: Any, **_: Any) -> None:
    """A rule goes with its memory, whether that is forgotten or superseded."""
    if instance.language and getattr(origin, "model", type(origin)) is not User:
        settle_language(instance.user)
