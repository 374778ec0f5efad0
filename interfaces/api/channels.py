"""Channels, the people on them, and the outbox."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from assistant import queries
from assistant.channels import accounts, catalog, contacts, outbox
from assistant.models.channels import Account, Contact, Delivery
from interfaces.api.base import OwnRows
from interfaces.api.formats import Strict
from interfaces.api.idempotency import idempotent, reply_once


class ChannelSerializer(s.ModelSerializer):
    state = s.SerializerMethodField(help_text="connecting, connected, retrying, signed_out or stopped.")
    reason = s.SerializerMethodField()

    class Meta:
        model = Account
        fields = ["id", "name", "service", "state", "reason", "created_at"]

    def get_state(self, account: Account) -> str:
        return accounts.health(account).state

    def get_reason(self, account: Account) -> str:
        return accounts.health(account).reason


class NewChannel(Strict):
    service = s.CharField(help_text=", ".join(catalog.SERVICES))
    settings = s.DictField(write_only=True, help_text="The service's credentials. They are never shown again.")
    name = s.CharField(required=False, help_text="By default, the service's. A name in use is set up again.")
    user = s.CharField(required=False, help_text="Whose notifications an Apprise URL gets. By default, the owner's.")


class ContactSerializer(s.ModelSerializer):
    channel = s.CharField(source="account.name")
    user = s.CharField(source="user.username", allow_null=True, help_text="Null for a stranger.")

    class Meta:
        model = Contact
        fields = ["id", "channel", "sender", "name", "user", "code", "fallback", "closed", "heard_at"]


class Pairing(Strict):
    code = s.CharField(max_length=100)
    user = s.CharField(required=False, help_text="By default, the owner.")


class ContactChange(Strict):
    fallback = s.BooleanField()


class DeliverySerializer(s.ModelSerializer):
    kind = s.CharField(help_text=", ".join(Delivery.Kind.values))
    status = s.CharField(help_text=", ".join(Delivery.Status.values))

    class Meta:
        model = Delivery
        fields = ["id", "channel", "contact_id", "kind", "text", "status", "attempts", "error", "sent_at", "created_at"]


class DeliveryFilter(s.Serializer):
    status = s.ChoiceField(Delivery.Status.values, required=False)


class ChannelViews(OwnRows):
    queryset = Account.objects.none()
    serializer_class = ChannelSerializer

    def get_queryset(self) -> QuerySet[Account]:
        return accounts.of(self.user)

    def retrieve(self, request: Request, pk: str) -> Response:
        return self.shown(queries.one(self.get_queryset(), int(pk)))

    @extend_schema(request=NewChannel)
    def create(self, request: Request) -> Response:
        checked = accounts.check(self.user, **NewChannel.read(request.data))
        return reply_once(request, lambda: self.shown(accounts.add(self.user, checked), 201))

    def destroy(self, request: Request, pk: str) -> Response:
        accounts.remove(self.user, int(pk))
        return Response(status=204)


class ContactViews(OwnRows):
    queryset = Contact.objects.none()
    serializer_class = ContactSerializer

    def get_queryset(self) -> QuerySet[Contact]:
        return contacts.of(self.user)

    @extend_schema(request=Pairing)
    @idempotent
    def create(self, request: Request) -> Response:
        """Pair the stranger who was given this code."""
        return self.shown(contacts.pair(self.user, **Pairing.read(request.data)), 201)

    @extend_schema(request=ContactChange)
    def partial_update(self, request: Request, pk: str) -> Response:
        return self.shown(contacts.choose_fallback(self.user, int(pk), **ContactChange.read(request.data)))

    def destroy(self, request: Request, pk: str) -> Response:
        """Unpair."""
        contacts.unpair(self.user, int(pk))
        return Response(status=204)

    @extend_schema(request=None, responses={202: DeliverySerializer})
    @action(["POST"], detail=True)
    def test(self, request: Request, pk: str) -> Response:
        """Send a test message."""
        return Response(DeliverySerializer(contacts.test(self.user, int(pk))).data, 202)


@extend_schema_view(list=extend_schema(parameters=[DeliveryFilter]))
class DeliveryViews(OwnRows):
    queryset = Delivery.objects.none()
    serializer_class = DeliverySerializer

    def get_queryset(self) -> QuerySet[Delivery]:
        return outbox.of(self.user, **self.parsed(DeliveryFilter, self.request.query_params))

    def retrieve(self, request: Request, pk: str) -> Response:
        return self.shown(queries.one(outbox.readable_by(self.user), int(pk)))

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def retry(self, request: Request, pk: str) -> Response:
        return self.shown(outbox.retry(self.user, int(pk)))

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def dismiss(self, request: Request, pk: str) -> Response:
        return self.shown(outbox.dismiss(self.user, int(pk)))


def register(router: SimpleRouter) -> None:
    router.register("channels", ChannelViews)
    router.register("contacts", ContactViews)
    router.register("deliveries", DeliveryViews)
