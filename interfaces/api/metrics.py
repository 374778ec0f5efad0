from importlib import import_module

from django.http import HttpResponse
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request

from interfaces.api.auth import IsOwner
from interfaces.api.foreign import ForeignView


class Metrics(ForeignView):
    permission_classes = [IsAuthenticated, IsOwner]

    def get(self, request: Request) -> HttpResponse:
        exposition = import_module("operations.metrics.exposition")  # a service that nobody scrapes never loads it
        body, content_type = exposition.render(request.headers.get("Accept", ""))
        return HttpResponse(body, content_type=content_type)
