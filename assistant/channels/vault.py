"""A channel's settings are stored encrypted, with a key in the home. A copy of the database does not reveal them."""

import json
from base64 import urlsafe_b64encode
from hashlib import sha256
from importlib import import_module
from types import ModuleType
from typing import Any

from pydantic import SecretStr

from assistant.channels import catalog
from assistant.channels.base import Channel
from assistant.models.channels import Account
from jarvis_project import secrets


def _fernet() -> ModuleType:
    """Imported late: the library takes 5 MiB, which a home with no channel need not spend."""
    return import_module("cryptography.fernet")


def _cipher() -> Any:
    return _fernet().Fernet(urlsafe_b64encode(sha256(secrets.stored("channels").encode()).digest()))


def seal(settings: dict[str, Any]) -> str:
    return _cipher().encrypt(json.dumps(settings).encode()).decode()


def can_open(account: Account) -> bool:
    try:
        return bool(_cipher().decrypt(account.sealed))
    except _fernet().InvalidToken:
        return False


def channel_of(account: Account) -> Channel[Any]:
    """From now on, this process masks the channel's secrets in all that it stores or logs."""
    settings = catalog.checked(account.service, json.loads(_cipher().decrypt(account.sealed)))
    secrets.learn(value.get_secret_value() for _, value in settings if isinstance(value, SecretStr))
    return catalog.load(account.service)(settings)
