import asyncio
import os
from typing import Any

from django.conf import settings
from django.core.asgi import get_asgi_application

os.environ["DJANGO_SETTINGS_MODULE"] = "jarvis_project.settings"
django_application = get_asgi_application()

from interfaces.api import errors, live  # noqa: E402 (needs Django set up)


async def application(scope: dict[str, Any], receive: Any, send: Any) -> None:
    if scope["type"] == "lifespan":
        await _lifespan(receive, send)
        return
    try:
        await django_application(scope, _bounded(receive), send)
    except _TooLarge:
        refusal = errors.too_large()
        await send({"type": "http.response.start", "status": 413, "headers": [(b"content-type", b"application/json")]})
        await send({"type": "http.response.body", "body": refusal.content})


async def _lifespan(receive: Any, send: Any) -> None:
    await receive()
    listening = asyncio.create_task(live.hub.run())
    await send({"type": "lifespan.startup.complete"})
    await receive()
    listening.cancel()
    await send({"type": "lifespan.shutdown.complete"})


class _TooLarge(Exception):
    pass


def _bounded(receive: Any) -> Any:
    """Django would spool a body of any size to disk before anyone is asked to sign in."""
    left = settings.DATA_UPLOAD_MAX_MEMORY_SIZE

    async def counted() -> dict[str, Any]:
        nonlocal left
        message = await receive()
        if (left := left - len(message.get("body", b""))) < 0:
            raise _TooLarge
        return message

    return counted
