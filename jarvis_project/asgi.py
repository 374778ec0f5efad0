import asyncio
import gc
import os
from typing import Any

import django
from django.urls import get_resolver

os.environ["DJANGO_SETTINGS_MODULE"] = "jarvis_project.settings"
django.setup()

from interfaces.api import handler, live, remote_door  # noqa: E402 (needs Django set up)
from orchestration.workspaces import errands  # noqa: E402

_http = handler.Handler(remote_door.body_limit)


async def application(scope: dict[str, Any], receive: Any, send: Any) -> None:
    if scope["type"] == "http":
        return await _http(scope, receive, send)
    await receive()
    errands.serve()
    listening = asyncio.gather(live.hub.run(), remote_door.Watch().run())
    get_resolver().resolve("/health")  # imports every view, which the first request would otherwise wait for
    gc.freeze()  # all that is loaded so far lives for ever, and need not be searched for garbage again
    await send({"type": "lifespan.startup.complete"})
    await receive()
    listening.cancel()
    await send({"type": "lifespan.shutdown.complete"})
