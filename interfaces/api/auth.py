"""Who is calling, and how often."""

import time
from collections.abc import Mapping
from typing import Any, cast

from django.contrib.auth.models import User
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import authentication, exceptions, permissions, throttling
from rest_framework.request import Request

from jarvis_project import config
from orchestration.actions import accounts
from orchestration.models import Token


def user_of(request: Request) -> User:
    return cast(User, request.user)


def bearer(headers: Mapping[str, str]) -> str:
    scheme, _, secret = headers.get("Authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


class BearerAuthentication(authentication.BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Any] | None:
        secret = bearer(request.headers)
        if not secret:
            return None
        user = accounts.authenticate(secret, Token.Kind.API, Token.Kind.COMMAND_LINE)
        if user:
            return user, None
        raise exceptions.AuthenticationFailed("The token is wrong or revoked. Get a new one with `jarvis token`.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class IsOwner(permissions.BasePermission):
    message = "Only the owner may do this."

    def has_permission(self, request: Request, view: Any) -> bool:
        return user_of(request).is_superuser


class WriteRate(throttling.BaseThrottle):
    """Counts each user's or remote agent's writes in the current minute. Reads are not limited."""

    windows: dict[object, tuple[int, int]] = {}

    def allow_request(self, request: Request, view: Any) -> bool:
        return request.method in permissions.SAFE_METHODS or self.admits(request.auth or user_of(request).pk)

    def admits(self, writer: object) -> bool:
        minute = int(time.time() // 60)
        since, count = self.windows.get(writer, (minute, 0))
        self.windows[writer] = minute, (count := count + 1 if since == minute else 1)
        return count <= config.current().requests_per_minute

    def wait(self) -> float:
        return 60 - time.time() % 60
