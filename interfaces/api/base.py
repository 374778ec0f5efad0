"""What the viewsets share."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from rest_framework import mixins, serializers, viewsets
from rest_framework.response import Response

from interfaces.api.auth import user_of
from orchestration import queries
from orchestration.models import Run


class Owned(viewsets.GenericViewSet):
    """Rows that belong to the caller, newest first, found by id or by the start of one."""

    ordering = "-created_at"
    owner = "run__user"

    def get_queryset(self) -> QuerySet[Any]:
        rows = super().get_queryset()
        if getattr(self, "swagger_fake_view", False):
            return rows
        user = user_of(self.request)
        if hasattr(rows.model, "run") and (run := self.request.query_params.get("run")):
            return rows.filter(run=queries.by_id(Run.objects.filter(user=user), run))
        return rows.filter(**{self.owner: user})

    def get_object(self) -> Any:
        return queries.by_id(self.get_queryset(), self.kwargs["pk"])


class OwnRows(mixins.ListModelMixin, viewsets.GenericViewSet):
    """Rows with numbers for ids. Each viewset starts its own query from `user`."""

    lookup_value_regex = "[0-9]{1,30}"

    @property
    def user(self) -> User:
        return user_of(self.request)

    def parsed(self, shape: type[serializers.Serializer], data: Any) -> dict[str, Any]:
        serializer = shape(data=data, partial=self.request.method == "PATCH")
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def shown(self, row: Any, status: int = 200) -> Response:
        return Response(self.get_serializer(row).data, status)
