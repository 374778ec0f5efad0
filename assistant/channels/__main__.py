"""The channels process."""

import asyncio
import fcntl
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import sha256

import django

from jarvis_project import config, extras

THREADS = 32  # a slow voice model or Apprise service holds one


async def serve() -> None:
    from assistant.channels.switchboard import Switchboard  # needs Django set up

    # A home's process has one name, so that after a crash it takes its channels back at once.
    holder = sha256(socket.gethostname().encode() + bytes(config.home())).hexdigest()
    loop, work = asyncio.get_running_loop(), asyncio.create_task(Switchboard(holder).run())
    loop.set_default_executor(ThreadPoolExecutor(THREADS))
    for each in signal.SIGTERM, signal.SIGINT:
        loop.add_signal_handler(each, work.cancel)
    with suppress(asyncio.CancelledError):
        await work
    os._exit(0)  # all is stored, and a thread that is still waiting on a service must not hold up the exit


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "jarvis_project.settings")
    with (config.home_folder("run") / "channels.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # which is what makes that name one process's
        django.setup()
        extras.import_without("assistant.channels.switchboard", {"yaml", "greenlet"})  # which Celery's parts would load
        asyncio.run(serve())
