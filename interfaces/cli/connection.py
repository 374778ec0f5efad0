"""Finding the server: the one named by JARVIS_URL, or this home's, which is started if need be."""

from contextlib import suppress

from interfaces.cli.api import Api, Unreachable
from interfaces.cli.output import Failure, note
from jarvis_project import config, secrets
from operations.service import state


def connect() -> Api:
    if config.current().url:
        return remote()
    addresses = state.find()
    if not addresses:
        note("Starting Jarvis…")
        addresses = start()
    return local(addresses)


def remote() -> Api:
    settings = config.current()
    is_this_homes = settings.url == settings.local_url and (config.home() / "secrets" / "owner-token").exists()
    if not settings.token and not is_this_homes:
        raise Failure("JARVIS_URL is set, but JARVIS_TOKEN is not. Make one with `jarvis token` on that server.")
    return Api(settings.url, _token(), local=False)


def local(addresses: state.Addresses) -> Api:
    return Api(addresses.url, _token(), local=True, restarting=state.find)


def impatient(url: str) -> Api:
    """The owner's client for this home's server, which does not wait for a server that is down or frozen."""
    return Api(url, secrets.stored("owner-token"), local=True, timeout=5)


def start(*, flower: bool = False, foreground: bool = False) -> state.Addresses:
    from operations.service import control  # most commands find the service running, and need not pay for this

    return control.start(_workers_at, note, flower=flower, foreground=foreground)


def _token() -> str:
    return checked_token(config.current().token or secrets.stored("owner-token"))


def checked_token(token: str) -> str:
    if not (token.isascii() and token.isprintable()):
        raise Failure("JARVIS_TOKEN has characters that no token has. Copy it again from `jarvis token`.")
    return token


def _workers_at(url: str) -> list[int]:
    with suppress(Unreachable):
        return [worker["pid"] for worker in impatient(url).get("/api/status")["workers"]]
    return []
