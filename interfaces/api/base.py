"""What the viewsets share."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import viewsets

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
