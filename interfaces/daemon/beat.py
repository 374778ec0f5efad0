"""Celery beat, without Celery's command line or Django."""

import logging

from celery.beat import Scheduler, Service

from jarvis_project import extras

extras.import_redis_alone()

from jarvis_project.celery import app  # noqa: E402 (it imports redis)


class Punctual(Scheduler):
    def adjust(self, n: float, drift: float = 0) -> float:
        """The stock scheduler wakes 10 ms early and spins until the time has come, which takes 1% of a core."""
        return n


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    Service(app, scheduler_cls=Punctual).start()
