"""The MCP servers whose tools Jarvis uses. They are the owner's."""

from drf_spectacular.utils import extend_schema
from rest_framework import permissions, viewsets
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from interfaces.api.auth import IsOwner
from interfaces.api.formats import Strict
from orchestration import mcp_file
from orchestration.actions import mcp
from orchestration.models import McpServer, Tool
from orchestration.rules.permissions import needs_approval


class McpToolSerializer(s.ModelSerializer):
    needs_approval = s.SerializerMethodField()

    class Meta:
        model = Tool
        fields = ["name", "own_name", "description", "enabled", "withdrawn", "needs_approval"]

    def get_needs_approval(self, tool: Tool) -> bool:
        return needs_approval(tool)


class McpServerSerializer(s.ModelSerializer):
    state = s.CharField(help_text="ready, failed, broken or disabled, when it was last asked.")
    tools = McpToolSerializer(many=True)

    class Meta:
        model = McpServer
        fields = ["name", "state", "note", "checked_at", "tools"]


class McpSerializer(s.Serializer):
    file = s.CharField()
    problem = s.CharField(help_text="Set if the file cannot be read, or has changed since it was loaded.")
    servers = McpServerSerializer(many=True)


class ConfirmationSerializer(Strict):
    server = s.CharField()
    tools = s.ListField(child=s.CharField(), default=list, help_text="By default, all that it has now.")
    required = s.BooleanField()  # type: ignore[assignment]


def _listed() -> Response:
    servers = McpServer.objects.prefetch_related("tools")
    return Response(McpSerializer({"file": mcp_file.path(), "problem": mcp.problem(), "servers": servers}).data)


class McpViews(viewsets.ViewSet):
    permission_classes = [permissions.IsAuthenticated, IsOwner]

    @extend_schema(responses=McpSerializer)
    @action(detail=False)
    def servers(self, request: Request) -> Response:
        return _listed()

    @extend_schema(request=None, responses=McpSerializer)
    @action(["POST"], detail=False)
    def reload(self, request: Request) -> Response:
        """Read mcp.json again, and ask each server for its tools."""
        mcp.reload()
        return _listed()

    @extend_schema(request=ConfirmationSerializer, responses=McpServerSerializer)
    @action(["POST"], detail=False)
    def confirmation(self, request: Request) -> Response:
        return Response(McpServerSerializer(mcp.set_confirmation(**ConfirmationSerializer.read(request.data))).data)


def register(router: SimpleRouter) -> None:
    router.register("mcp", McpViews, basename="mcp")
