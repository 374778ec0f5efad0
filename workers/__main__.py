import argparse
import os

import django

from jarvis_project import config
from orchestration import schema


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m workers")
    parser.add_argument("--roles", default="", help="the roles to serve, with commas between; by default all")
    parser.add_argument("--concurrency", type=int, default=config.current().concurrency)
    parser.add_argument("--drain", type=float, default=4, help="seconds that steps in hand get to finish on SIGTERM")
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "jarvis_project.settings"
    os.environ["C_FORCE_ROOT"] = "1"  # Celery fears pickle, which is not accepted here
    django.setup()
    if config.current().is_cluster:
        from orchestration import shared_settings  # one machine need not load the cipher

        shared_settings.adopt()

    from workers.service import serve  # models cannot be imported before Django is set up

    schema.require_current()
    serve([role.strip() for role in options.roles.split(",") if role.strip()], options.concurrency, options.drain)


main()
