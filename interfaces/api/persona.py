"""Core values and preferences."""

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.viewsets import GenericViewSet

from assistant.models.memory import Memory
from assistant.persona import preferences, queries, quiet, values
from assistant.queries import one
from interfaces.api.auth import user_of
from interfaces.api.base import OwnRows
from interfaces.api.formats import PastTime, Strict
from interfaces.api.idempotency import idempotent
from orchestration.rules import sensitive


class PreferenceSerializer(Strict, serializers.ModelSerializer):
    at = PastTime(read_only=True)
    enforced = serializers.SerializerMethodField(help_text="What code does about it; empty if only a model is told.")

    class Meta:
        model = Memory
        fields = ["id", "text", "source", "run_id", "at", "enforced"]
        read_only_fields = ["source"]

    def get_enforced(self, preference: Memory) -> str:
        return preferences.enforced(preference, self.context["request"].user.profile.prefers_chinese)


class PersonaSerializer(Strict):
    values = serializers.CharField(allow_blank=True)
    file = serializers.CharField(read_only=True, help_text="Where the values are. Only the owner is told.")
    problem = serializers.CharField(read_only=True, help_text="Why that file is not in force, if it is not.")
    quiet_until = serializers.DateTimeField(read_only=True, allow_null=True, help_text="Null outside quiet hours.")


class PreferenceViews(OwnRows):
    queryset = Memory.objects.none()
    serializer_class = PreferenceSerializer

    def get_queryset(self) -> QuerySet[Memory]:
        return queries.preferences(self.user)

    @idempotent
    def create(self, request: Request) -> Response:
        return self.shown(preferences.add(self.user, **self.parsed(PreferenceSerializer, request.data)), 201)

    def retrieve(self, request: Request, pk: str) -> Response:
        return self.shown(one(self.get_queryset(), int(pk)))

    def destroy(self, request: Request, pk: str) -> Response:
        """Revoke it, and end what it enforced."""
        preferences.revoke(self.user, int(pk))
        return Response(status=204)


class PersonaViews(GenericViewSet):
    serializer_class = PersonaSerializer

    @action(detail=False, url_path="persona")
    def show(self, request: Request) -> Response:
        return Response(_persona(user_of(request)))

    @show.mapping.put
    def replace(self, request: Request) -> Response:
        """Replace the core values. Only the owner may."""
        values.save(user_of(request), PersonaSerializer.read(request.data)["values"])
        return Response(_persona(user_of(request)))


def _persona(user: User) -> dict[str, object]:
    shown = {"values": values.current(), "quiet_until": quiet.until(user, timezone.now())}
    file, problem = (str(sensitive.values_file()), values.problem()) if user.is_superuser else ("", "")
    return {**shown, "file": file, "problem": problem}


def register(router: SimpleRouter) -> None:
    router.register("preferences", PreferenceViews, basename="preference")
    # There is one persona, with no list and no id.
    router.register("", PersonaViews, basename="persona")
