"""Checking a channel's settings in a passing process, since the web process could never unload a service's SDK."""

import json
import subprocess
import sys
from typing import Any

from assistant.channels import catalog
from jarvis_project.errors import Refused
from jarvis_project.extras import MissingExtra

SECONDS = 60


def check(service: str, settings: dict[str, Any]) -> None:
    command, given = [sys.executable, "-P", "-m", __name__], json.dumps([service, settings])
    done = subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, timeout=SECONDS, check=True)
    objection = json.loads(done.stdout)
    if objection:
        raise Refused(objection)


def _objection(service: str, settings: dict[str, Any]) -> str:
    try:
        catalog.checked(service, settings)
    except (Refused, MissingExtra) as error:
        return str(error)
    return ""


if __name__ == "__main__":
    json.dump(_objection(*json.load(sys.stdin)), sys.stdout)
