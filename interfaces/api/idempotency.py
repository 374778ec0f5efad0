"""`Idempotency-Key`: a POST that is sent twice acts once."""

import json
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django.utils.crypto import salted_hmac
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.encoders import JSONEncoder

from interfaces.api.auth import user_of
from jarvis_project.errors import Refused
from orchestration.actions import accounts

LONGEST_KEY = 255


def _key(request: Request) -> str:
    key = request.headers.get("Idempotency-Key", "")
    if len(key) > LONGEST_KEY:
        raise Refused(f"An Idempotency-Key may have {LONGEST_KEY} characters.")
    return key


def once(request: Request, act: Callable[[], Any]) -> Any:
    key = _key(request)
    if not key:
        return act()
    asked = json.dumps([request.path, request.data], sort_keys=True)
    fingerprint = salted_hmac(__name__, asked, algorithm="sha256").hexdigest()  # a body may hold a password
    return accounts.once(user_of(request), key, fingerprint, lambda: json.loads(json.dumps(act(), cls=JSONEncoder)))


def reply_once(request: Request, respond: Callable[[], Response]) -> Response:
    """A repeat gets the first reply again. `respond` runs in a transaction, so do what is slow before this."""

    def act() -> list[Any]:
        response = respond()
        return [response.data, response.status_code]

    return Response(*once(request, act))


def idempotent(view: Callable[..., Response]) -> Callable[..., Response]:
    """`reply_once` for a view that does nothing slow."""

    @wraps(view)
    def replayable(self: Any, request: Request, *args: Any, **kwargs: Any) -> Response:
        return reply_once(request, lambda: view(self, request, *args, **kwargs))

    return replayable


def repeatable(view: Callable[..., Response]) -> Callable[..., Response]:
    """For a slow view that does no harm if it runs twice. It runs outside the transaction that stores its reply."""

    @wraps(view)
    def replayable(self: Any, request: Request, *args: Any, **kwargs: Any) -> Response:
        respond, key = partial(view, self, request, *args, **kwargs), _key(request)
        if key and accounts.has_used(user_of(request), key):
            return reply_once(request, respond)
        response = respond()
        return reply_once(request, lambda: response)

    return replayable
