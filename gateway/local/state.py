"""The files in the home through which the server and its callers find each other."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from processes.on_demand import Helper

# Callers also hold its lock while they take its address, and the server holds it to decide that it is idle.
# The address file's modification time is when the server was last wanted.
SERVER = Helper("model", "gateway.local.server")
SECRET_NAME = "local-model"


@dataclass(frozen=True)
class Address:
    """Published by the server once it can answer."""

    pid: int
    api_base: str
    weights: str


def older_log_file() -> Path:
    return SERVER.log_file().with_suffix(".log.1")


def publish(address: Address) -> None:
    draft = SERVER.address_file().with_suffix(".draft")
    draft.write_text(json.dumps(asdict(address)))
    draft.replace(SERVER.address_file())


def address_of(pid: int) -> Address | None:
    try:
        address = Address(**json.loads(SERVER.address_file().read_text()))
    except (FileNotFoundError, ValueError):  # a power cut can leave it empty
        return None
    return address if address.pid == pid else None
