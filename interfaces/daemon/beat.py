"""Celery beat, without Celery's command line or Django."""

import logging

from celery.beat import Scheduler, Service

from jarvis_project import extras

extras.import_redis_alone()

from jarvis_project.celery import CONTROL_QUEUE, app  # noqa: E402 (it imports redis)

log = logging.getLogger(__name__)

LONGEST_QUEUE = 60  # workers take messages as they come, so a queue this long means that none is there


class Steady(Scheduler):
    """Never reads the wall clock. The stock scheduler does, and so sits out any time by which it is set back."""

    def tick(self) -> float:
        entry = self.schedule["tick"]
        try:
            # This keeps ticks from piling up. Celery's `expires` would too, but by comparing two hosts' clocks.
            if self.producer.channel.client.llen(CONTROL_QUEUE) < LONGEST_QUEUE:
                self.apply_entry(entry, producer=self.producer)
        except Exception as error:
            log.warning("A tick could not be sent: %r", error)
        return float(entry.schedule.seconds)


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    Service(app, scheduler_cls=Steady).start()
