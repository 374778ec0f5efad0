"""A view for programs that speak another protocol than Jarvis's own."""

from rest_framework import renderers
from rest_framework.views import APIView

from interfaces.api.auth import BearerAuthentication


class AnyType(renderers.JSONRenderer):
    media_type = "*/*"


class ForeignView(APIView):
    """It takes only a token, writes its own body whatever the client accepts, and is left out of the schema."""

    authentication_classes = [BearerAuthentication]
    renderer_classes = [AnyType]
    schema = None
