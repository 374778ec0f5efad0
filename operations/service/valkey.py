"""Installs conda-forge's Valkey into the home. Rattler's cache is per account, so a second home downloads nothing."""

import asyncio
import shutil
import sys

import rattler

from jarvis_project import config
from operations.service import redis_server


async def install() -> None:
    client = rattler.Client.default_client(max_retries=1, timeout=120)
    records = await rattler.solve(
        [config.current().conda_channel],
        ["valkey-server"],
        gateway=rattler.Gateway(client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    shutil.rmtree(redis_server.prefix(), ignore_errors=True)  # the remains of an interrupted install
    await rattler.install(records, redis_server.prefix(), client=client, show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install())
    except Exception as error:  # rattler's exceptions share no base
        sys.exit(" ".join(str(error).rpartition("Caused by:")[2].split()))
