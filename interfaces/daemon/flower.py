"""Flower, behind the home's generated password. It is on loopback unless given an address and a port."""

import logging
import sys

from flower import urls  # type: ignore[import-untyped]
from flower.app import Flower  # type: ignore[import-untyped]
from flower.options import default_options as options  # type: ignore[import-untyped]
from tornado.ioloop import PeriodicCallback

from jarvis_project import secrets
from jarvis_project.celery import app
from operations.service import state

INSPECT_MILLISECONDS = 10_000


def main(address: str = "127.0.0.1", port: str = "") -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    options.address, options.port = address, int(port or state.Addresses.published().flower_port)
    options.basic_auth = [f"{state.FLOWER_USER}:{secrets.stored('flower')}"]
    options.read_only = True  # revoking a task would stall its chord
    urls.handlers.remove(("/metrics", urls.monitor.Metrics))  # Flower serves it without a login

    flower = Flower(capp=app, options=options, **urls.settings)
    app.control.enable_events()  # Flower's own first call comes five seconds later
    # Flower asks workers for their queues only once, and would miss new roles and restarted workers.
    PeriodicCallback(flower.update_workers, INSPECT_MILLISECONDS).start()
    flower.start_http_server()
    flower.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
