import argparse
import os

import django

from jarvis_project import config


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m workers")
    parser.add_argument("--roles", default="", help="the roles to serve, with commas between; by default all")
    parser.add_argument("--concurrency", type=int, default=config.current().concurrency)
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "jarvis_project.settings"
    os.environ["C_FORCE_ROOT"] = "1"  # Celery fears pickle, which is not accepted here
    django.setup()

    from workers.service import serve  # models cannot be imported before Django is set up

    serve([role.strip() for role in options.roles.split(",") if role.strip()], options.concurrency)


main()
