"""`Idempotency-Key`: a POST that is sent twice acts once."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.utils.crypto import salted_hmac
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.encoders import JSONEncoder

from interfaces.api.auth import user_of
from orchestration.actions import accounts
from orchestration.rules.errors import Refused

LONGEST_KEY = 255


def once(request: Request, act: Callable[[], Any]) -> Any:
    if not (key := request.headers.get("Idempotency-Key")):
        return act()
    if len(key) > LONGEST_KEY:
        raise Refused(f"An Idempotency-Key may have {LONGEST_KEY} characters.")
    asked = json.dumps([request.path, request.data], sort_keys=True)
    fingerprint = salted_hmac(__name__, asked, algorithm="sha256").hexdigest()  # a body may hold a password
    return accounts.once(user_of(request), key, fingerprint, lambda: json.loads(json.dumps(act(), cls=JSONEncoder)))


def idempotent(view: Callable[..., Response]) -> Callable[..., Response]:
    """A repeat gets the first reply again."""

    @wraps(view)
    def replayable(self: Any, request: Request, *args: Any, **kwargs: Any) -> Response:
        def act() -> list[Any]:
            response = view(self, request, *args, **kwargs)
            return [response.data, response.status_code]

        return Response(*once(request, act))

    return replayable
