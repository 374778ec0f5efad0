"""Exploring folders, and the projects that are tracked."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from assistant.heartbeat import watching
from assistant.models.projects import Project
from assistant.projects import actions, queries
from assistant.queries import one
from interfaces.api.base import OwnRows
from interfaces.api.formats import Strict
from interfaces.api.idempotency import repeatable


class ProjectSerializer(serializers.ModelSerializer):
    open_items = serializers.ListField(child=serializers.CharField())
    triggers = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Project
        fields = ["id", "name", "kind", "path", "state", "open_items", "deadline", "triggers", "watch_id", "local_only"]


class ExploreSerializer(Strict):
    path = serializers.CharField(max_length=4096, trim_whitespace=False, help_text="A folder on the server.")


class NewProjectSerializer(ExploreSerializer):
    agreed_to = serializers.CharField(help_text="The `viewer` that exploring named, or its `local_viewer`.")
    local_only = serializers.BooleanField(default=False, help_text="Keep it to the local model.")


class FoundSerializer(ProjectSerializer):
    confidence = serializers.FloatField()
    kind_name = serializers.CharField(help_text="The kind, in words.")
    suggestion = serializers.CharField(help_text="What Jarvis would track.")
    tracked = serializers.BooleanField()

    class Meta(ProjectSerializer.Meta):
        fields = [*ProjectSerializer.Meta.fields[1:7], "confidence", "kind_name", "suggestion", "tracked"]


class ExplorationSerializer(serializers.Serializer):
    results = FoundSerializer(many=True)
    next = serializers.CharField(allow_null=True, help_text="Always null.")
    viewer = serializers.CharField(help_text="Who would see the contents of a tracked folder.")
    local_viewer = serializers.CharField(help_text="The same, with `local_only`.")


class ProjectViews(OwnRows):
    queryset = Project.objects.none()
    serializer_class = ProjectSerializer

    def get_queryset(self) -> QuerySet[Project]:
        return queries.projects(self.user).select_related("user__profile")

    def paginate_queryset(self, queryset: Any) -> Any:
        page = super().paginate_queryset(queryset)
        actions.refresh(page or [])
        return page

    @extend_schema(request=NewProjectSerializer)
    @repeatable
    def create(self, request: Request) -> Response:
        """Track a project: remember it, watch it and draft its skill."""
        return self.shown(actions.confirm(self.user, **self.parsed(NewProjectSerializer, request.data)), 201)

    def retrieve(self, request: Request, pk: str) -> Response:
        actions.refresh([project := one(self.get_queryset(), int(pk))])
        return self.shown(project)

    def destroy(self, request: Request, pk: str) -> Response:
        """Stop tracking it. Its files are not touched."""
        actions.untrack(self.user, int(pk))
        return Response(status=204)

    @extend_schema(request=ExploreSerializer, responses=ExplorationSerializer)
    @action(detail=False, methods=["post"])
    def explore(self, request: Request) -> Response:
        """List the projects under a folder. Nothing is stored."""
        found = actions.explore(self.user, **self.parsed(ExploreSerializer, request.data))
        viewers = {"viewer": watching.viewer(False), "local_viewer": watching.viewer(True)}
        return Response({"results": found, "next": None} | viewers)

    @extend_schema(request=None, responses=inline_serializer("Welcome", {"offer": serializers.BooleanField()}))
    @action(detail=False, methods=["post"])
    def welcome(self, request: Request) -> Response:
        """Should this chat offer to explore? It is true only once."""
        return Response({"offer": actions.offer_to_explore(self.user)})


def register(router: SimpleRouter) -> None:
    router.register("projects", ProjectViews)
