"""What a monitor may ask without signing in."""

import asyncio

from django.http import HttpRequest, HttpResponse, JsonResponse
from redis import RedisError

from interfaces.api import errors
from interfaces.api.handler import Later
from orchestration import readiness

LOOKS = 8
PAUSE_SECONDS = 0.25


def health(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


def ready(request: HttpRequest) -> Later:
    return Later(_readiness)


async def _readiness() -> HttpResponse:
    """A jump of the clock or a restart of Redis loses the last tick, so the next is waited for before saying no."""
    try:
        for _ in range(LOOKS):
            if await asyncio.to_thread(readiness.has_ticked):
                return JsonResponse({"status": "ok"})
            await asyncio.sleep(PAUSE_SECONDS)
    except RedisError:
        return errors.reply(503, "not_ready", "Redis does not answer.")
    return errors.reply(503, "not_ready", "No worker is alive, or beat has stalled.")
