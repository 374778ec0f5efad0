"""Celery beat, without Celery's command line or Django."""

import logging

from celery.beat import Service

from jarvis_project.celery import app

if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    Service(app, scheduler_cls=app.conf.beat_scheduler).start()
