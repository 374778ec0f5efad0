"""Discoveries, watched folders and the briefing."""

from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from assistant import queries
from assistant.heartbeat import consent, discoveries, morning, watching
from assistant.models.heartbeat import Discovery, Watch
from interfaces.api import serializers
from interfaces.api.base import OwnRows
from interfaces.api.formats import Strict
from interfaces.api.idempotency import repeatable


class DiscoverySerializer(s.ModelSerializer):
    kind = s.CharField(help_text="change or reflection, which a model wrote; notice or briefing, which code did.")

    class Meta:
        model = Discovery
        fields = ["id", "kind", "title", "content", "importance", "suggested_action", "folder", "local_only"]
        fields += ["acknowledged", "run_id", "action_run_id", "created_at"]


class DiscoveryFilter(s.Serializer):
    today = s.BooleanField(default=False)
    unread = s.BooleanField(default=False)


class BriefingChoices(Strict):
    at = s.RegexField(
        r"^(off|([01]?[0-9]|2[0-3]):[0-5][0-9])$",
        required=False,
        error_messages={"invalid": "Give a time such as 07:30, or off."},
    )
    desktop = s.BooleanField(required=False, help_text="Show the owner's notifications on the server's desktop.")


class BriefingSerializer(BriefingChoices):
    title = s.CharField()
    content = s.CharField(help_text="As of now. Empty if there is nothing to say.")


class WatchSerializer(s.ModelSerializer):
    state = s.SerializerMethodField(help_text="watching, needs_consent, paused or missing.")

    class Meta:
        model = Watch
        fields = ["id", "path", "local_only", "agreed_to", "state", "from_settings", "last_change_at", "created_at"]

    def get_state(self, watch: Watch) -> str:
        return consent.state(watch)


class WatchQuestion(Strict):
    path = s.CharField(trim_whitespace=False)
    local_only = s.BooleanField(required=False, help_text="By default, as the folder is watched now.")


class NewWatch(WatchQuestion):
    agreed_to = s.CharField(default="", allow_blank=True, help_text="The `viewer` of /api/watches/terms.")


class WatchTerms(WatchQuestion):
    viewer = s.CharField(help_text="Who would see the folder's contents.")


@extend_schema_view(list=extend_schema(parameters=[DiscoveryFilter]))
class DiscoveryViews(OwnRows):
    queryset = Discovery.objects.none()
    serializer_class = DiscoverySerializer

    def get_queryset(self) -> QuerySet[Discovery]:
        return discoveries.of(self.user, **self.parsed(DiscoveryFilter, self.request.query_params))

    def retrieve(self, request: Request, pk: str) -> Response:
        return self.shown(queries.one(discoveries.of(self.user), int(pk)))

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def ack(self, request: Request, pk: str) -> Response:
        return self.shown(discoveries.acknowledge(self.user, int(pk)))

    @extend_schema(request=None, responses={202: serializers.RunSerializer})
    @action(["POST"], detail=True)
    def act(self, request: Request, pk: str) -> Response:
        """Start the suggested action. Asking again gives the same run."""
        return Response(serializers.run_json(discoveries.act(self.user, int(pk))), 202)

    @extend_schema(request=BriefingChoices, responses=BriefingSerializer)
    @action(["GET", "PATCH"], detail=False)
    def briefing(self, request: Request) -> Response:
        if request.method == "PATCH":
            morning.choose(self.user, **BriefingChoices.read(request.data))
        rhythm, said = morning.rhythm_of(self.user), morning.compose(self.user, timezone.now())
        at = "off" if rhythm.briefing_at is None else f"{rhythm.briefing_at:%H:%M}"
        return Response({"title": said.title, "content": said.content, "at": at, "desktop": rhythm.desktop})


class WatchViews(OwnRows):
    queryset = Watch.objects.none()
    serializer_class = WatchSerializer

    def get_queryset(self) -> QuerySet[Watch]:
        return watching.of(self.user)

    @extend_schema(parameters=[WatchQuestion], responses=WatchTerms)
    @action(["GET"], detail=False)
    def terms(self, request: Request) -> Response:
        return Response(watching.terms(self.user, **WatchQuestion.read(request.query_params.dict()))._asdict())

    @extend_schema(request=NewWatch)
    @repeatable
    def create(self, request: Request) -> Response:
        asked = NewWatch.read(request.data)
        terms = watching.terms(self.user, asked["path"], asked.get("local_only"))
        found = watching.watch(self.user, terms.path, local_only=terms.local_only, agreed_to=asked["agreed_to"])
        return self.shown(found, 201)

    def destroy(self, request: Request, pk: str) -> Response:
        watching.unwatch(self.user, int(pk))
        return Response(status=204)


def register(router: SimpleRouter) -> None:
    router.register("discoveries", DiscoveryViews)
    router.register("watches", WatchViews)
