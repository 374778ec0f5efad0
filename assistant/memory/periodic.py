from django.contrib.auth.models import User

from assistant.memory import consolidation, embeddings, gathering
from assistant.models.memory import Memory


def run() -> None:
    for user in User.objects.filter(is_active=True).select_related("profile"):
        consolidation.start(user)
        gathering.start(user)
    if Memory.objects.filter(embedded=False).exists():
        embeddings.changed()
