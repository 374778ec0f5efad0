"""Reads of one user's memories."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet

from assistant.memory import words
from assistant.models.memory import Memory, Mention, Superseded, Tally
from orchestration.store.rows import prepared

_last = prepared(lambda user: Memory.objects.filter(user=user).order_by("-number")[:1])


def memories(user: User, layer: str = "") -> QuerySet[Memory]:
    own = Memory.objects.filter(user=user).order_by("-id")
    return own.filter(layer=layer) if layer else own


def superseded(user: User) -> QuerySet[Superseded]:
    return Superseded.objects.filter(user=user)


def last(user_id: int) -> Memory | None:
    return next(iter(_last(user_id)), None)


def worded_like(user: User, text: str) -> list[int]:
    """The numbers of the latest memories that may have this very text: they weigh its longest term as it does."""
    weights = words.weights(text)
    term = max(weights, key=len, default="")
    alike = Mention.objects.filter(user_id=user.pk, term=term, weight=weights.get(term, 0))
    return list(alike.order_by("-number").values_list("number", flat=True)[:200])


def usage(user: User) -> dict[str, Any]:
    """`{count, bytes, layers: {LAYER: count}}`. The bytes are those of the texts."""
    totals = list(Tally.objects.filter(user=user).values_list("layer", "count", "size"))
    layers = dict.fromkeys(Memory.Layer.values, 0) | {layer: count for layer, count, _ in totals}
    return {"count": sum(layers.values()), "bytes": sum(size for _, _, size in totals), "layers": layers}


def export(user: User) -> list[dict[str, Any]]:
    fields = ("id", "layer", "text", "at", "source", "run_id", "local_only")
    replaced = dict(superseded(user).reverse().values_list("successor", "text"))
    own = memories(user).reverse().values(*fields).iterator()
    return [{**row, "replaces": replaced.get(row["id"], "")} for row in own]
