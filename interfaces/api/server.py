"""The web server process."""

import asyncio
from contextlib import suppress
from types import FrameType

from jarvis_project import config, extras

extras.import_without("uvicorn", {"watchfiles"})  # which it would load for reloading code

import uvicorn  # noqa: E402


class Server(uvicorn.Server):
    """The stock server wakes ten times a second to see whether it was told to stop."""

    def __init__(self, options: uvicorn.Config) -> None:
        super().__init__(options)
        self.told_to_stop = asyncio.Event()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        asyncio.get_running_loop().call_soon_threadsafe(self.told_to_stop.set)

    async def main_loop(self) -> None:
        while not await self.on_tick(0):  # which renews the Date header
            with suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await self.told_to_stop.wait()


if __name__ == "__main__":
    settings = config.load()
    options = uvicorn.Config(
        "jarvis_project.asgi:application",
        host=settings.bind,
        port=settings.port,
        proxy_headers=bool(settings.trusted_proxies),
        forwarded_allow_ips=settings.trusted_proxies,
        log_config=None,
        access_log=False,  # a sign-in link is a secret in a path
        server_header=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=1,
    )
    server = Server(options)
    server.run()
    raise SystemExit(0 if server.started else 1)
