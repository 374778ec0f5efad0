from django.contrib.auth.models import User
from django.db.models import QuerySet

from assistant.models.memory import Memory
from assistant.models.persona import Rule


def preferences(user: User) -> QuerySet[Memory]:
    return Memory.objects.filter(user=user, layer=Memory.Layer.PERSONA).select_related("rule").order_by("-id")


def rules(user: User) -> QuerySet[Rule]:
    return user.rules.order_by("-id")
