"""Skills, found by name."""

import base64
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from assistant.models.skills import Skill
from assistant.skills import actions, queries
from interfaces.api.base import OwnRows
from interfaces.api.formats import Strict
from interfaces.api.idempotency import reply_once


class SkillSerializer(serializers.ModelSerializer):
    state = serializers.CharField(help_text="sandbox, review, probation or trusted; or broken, if it cannot load.")
    origin = serializers.CharField(help_text="added, project, recurring or gap.")
    local_only = serializers.SerializerMethodField(help_text="It serves only the local model.")

    class Meta:
        model = Skill
        fields = ["id", "name", "description", "state", "enabled", "note", "hash", "origin", "folder", "local_only"]
        fields += ["triggers", "scripts", "server", "tests", "requested_tools", "uses", "successes", "tested_at"]

    def get_local_only(self, skill: Skill) -> bool:
        return queries.is_local_only(skill)


class SkillFileSerializer(serializers.Serializer):
    path = serializers.CharField()
    size = serializers.IntegerField()
    text = serializers.CharField(allow_null=True, help_text="Null if it is not text.")


class WholeSkillSerializer(SkillSerializer):
    files = serializers.SerializerMethodField(help_text="Exactly those that `hash` names.")

    class Meta(SkillSerializer.Meta):
        fields = [*SkillSerializer.Meta.fields, "tools", "files"]

    @extend_schema_field(SkillFileSerializer(many=True))
    def get_files(self, skill: Skill) -> list[dict[str, Any]]:
        return queries.for_review(skill)


class NewSkillSerializer(Strict):
    name = serializers.CharField(default="", help_text="Default: the one in SKILL.md.")
    files = serializers.DictField(
        child=serializers.CharField(trim_whitespace=False, allow_blank=True), default=dict, help_text="Path: text."
    )
    encoded_files = serializers.DictField(
        child=serializers.CharField(allow_blank=True), default=dict, help_text="Path: base64."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        try:
            files = {path: base64.b64decode(text, validate=True) for path, text in attrs["encoded_files"].items()}
        except ValueError:
            raise serializers.ValidationError("encoded_files takes base64. Put text in files.") from None
        return {"name": attrs["name"], "files": files | {path: text.encode() for path, text in attrs["files"].items()}}


class SkillChangeSerializer(Strict):
    enabled = serializers.BooleanField()


class SkillApprovalSerializer(Strict):
    hash = serializers.CharField(help_text="That of the files which the person read.")


class SkillViews(OwnRows):
    queryset = Skill.objects.none()
    serializer_class = SkillSerializer
    lookup_field, lookup_value_regex = "name", "[^/]+"
    ordering = "name"

    def get_queryset(self) -> QuerySet[Skill]:
        return actions.listed(self.user)

    @extend_schema(request=NewSkillSerializer)
    def create(self, request: Request) -> Response:
        checked = actions.check(self.user, **NewSkillSerializer.read(request.data))
        return reply_once(request, lambda: self.shown(actions.keep(self.user, checked), 201))

    @extend_schema(responses=WholeSkillSerializer)
    def retrieve(self, request: Request, name: str) -> Response:
        return Response(WholeSkillSerializer(actions.current(self.user, name)).data)

    @extend_schema(request=SkillChangeSerializer)
    def partial_update(self, request: Request, name: str) -> Response:
        return self.shown(actions.switch(self.user, name, **SkillChangeSerializer.read(request.data)))

    def destroy(self, request: Request, name: str) -> Response:
        actions.remove(self.user, name)
        return Response(status=204)

    @extend_schema(request=SkillApprovalSerializer)
    @action(detail=True, methods=["post"])
    def approve(self, request: Request, name: str) -> Response:
        return self.shown(actions.approve(self.user, name, **SkillApprovalSerializer.read(request.data)))

    @extend_schema(request=None, responses={202: SkillSerializer})
    @action(detail=True, methods=["post"])
    def test(self, request: Request, name: str) -> Response:
        return self.shown(actions.retest(self.user, name), 202)


def register(router: SimpleRouter) -> None:
    router.register("skills", SkillViews)
