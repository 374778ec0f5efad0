"""The files in the home through which the server and its callers find each other."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock

from jarvis_project import config

PROCESS_NAME = "model"
SECRET_NAME = "local-model"


@dataclass(frozen=True)
class Address:
    """Published by the server once it can answer."""

    pid: int
    api_base: str
    weights: str


def lock() -> FileLock:
    """Held to start the server, to hand out its address, and by the server to decide that it is idle."""
    return FileLock(config.home_folder("run") / "model.lock")


def log_file() -> Path:
    return config.home_folder("logs") / "model.log"


def older_log_file() -> Path:
    return config.home_folder("logs") / "model.log.1"


def address_file() -> Path:
    """Its modification time is when the server was last wanted."""
    return config.home_folder("run") / "model.address"


def publish(address: Address) -> None:
    draft = address_file().with_suffix(".draft")
    draft.write_text(json.dumps(asdict(address)))
    draft.replace(address_file())


def address_of(pid: int) -> Address | None:
    try:
        address = Address(**json.loads(address_file().read_text()))
    except (FileNotFoundError, ValueError):  # a power cut can leave it empty
        return None
    return address if address.pid == pid else None
