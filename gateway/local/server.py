"""The server process: `python -m gateway.local.server WEIGHTS IDLE_SECONDS`. Only the launcher starts it."""

import os
import shutil
import signal
import struct
import sys
import time
from pathlib import Path
from typing import NoReturn

import psutil
import xllamacpp  # type: ignore[import-untyped]

from gateway.local import state
from gateway.local.model import CONTEXT_WINDOW, MAX_OUTPUT_TOKENS, PROMPT_CACHE_MIB
from gateway.local.state import SERVER
from jarvis_project import secrets

MAX_LOG_BYTES = 1_000_000
TEMPLATES = Path(__file__).with_name("templates")


def parameters(weights: Path) -> xllamacpp.CommonParams:
    params = xllamacpp.CommonParams()
    params.model.path = str(weights)
    params.model_alias = {"local"}
    params.hostnames, params.port = ["127.0.0.1"], 0
    params.api_keys = [secrets.stored(state.SECRET_NAME)]
    params.ui = params.endpoint_slots = False
    params.endpoint_metrics = True
    params.n_ctx, params.n_predict = CONTEXT_WINDOW, MAX_OUTPUT_TOKENS
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _cores()
    # One slot, so requests queue and each has the whole window. Slots that share a window fail when it fills.
    params.n_parallel = 1
    # With no similarity shortcut, each conversation is saved before the next replaces it, however alike they begin.
    params.cache_ram_mib, params.slot_prompt_similarity = PROMPT_CACHE_MIB, 0.0
    # A cancelled request is noticed only between batches.
    params.n_batch = params.n_ubatch
    params.sampling.temp = 0.3
    params.enable_reasoning = 0
    params.default_template_kwargs = {"enable_thinking": "false"}
    params.chat_template = _own_template(weights)
    return params


def _cores() -> int:
    """The engine's threads wait for each other, so one more than there are real cores slows all of them."""
    physical = psutil.cpu_count(logical=False) or 1
    return min(physical, len(os.sched_getaffinity(0))) if sys.platform == "linux" else physical


def _own_template(weights: Path) -> str:
    """Our chat template for this architecture, or "" to use the one in the file."""
    with weights.open("rb") as file:
        head = file.read(4096)  # the architecture comes first, and gguf's reader takes seconds over the vocabulary
    for template in TEMPLATES.glob("*.jinja"):
        string_value = struct.pack("<IQ", 8, len(template.stem)) + template.stem.encode()
        if b"general.architecture" + string_value in head:
            return template.read_text()
    return ""


def _activity(server: xllamacpp.Server) -> tuple[bool, tuple[float, ...]]:
    """Whether a request is running or queued, and readings that change with every request and every caller."""
    lines = server.handle_metrics().splitlines()
    metrics = {name: float(value) for name, value in (line.split() for line in lines if line.startswith("llamacpp:"))}
    busy = metrics["llamacpp:requests_processing"] + metrics["llamacpp:requests_deferred"] > 0
    return busy, (metrics["llamacpp:n_decode_total"], SERVER.address_file().stat().st_mtime)


def trim_log() -> None:
    if SERVER.log_file().exists() and SERVER.log_file().stat().st_size > MAX_LOG_BYTES:
        shutil.copyfile(SERVER.log_file(), state.older_log_file())
        os.truncate(SERVER.log_file(), 0)  # the engine keeps appending through its open descriptor


def _exit_when_idle(server: xllamacpp.Server, idle_seconds: float) -> NoReturn:
    seen, since = _activity(server)[1], time.monotonic()
    while True:
        time.sleep(min(idle_seconds / 4, 5))
        trim_log()
        busy, readings = _activity(server)
        if busy or readings != seen:
            seen, since = readings, time.monotonic()
        elif time.monotonic() - since >= idle_seconds:
            with SERVER.lock():
                if _activity(server) == (False, seen):
                    SERVER.address_file().unlink()
                    os._exit(0)  # still holding the lock, so that nobody is handed a dying server


def main(weights: Path, idle_seconds: float) -> NoReturn:
    server = xllamacpp.Server(parameters(weights))
    # The engine's own handlers stop its threads but would leave this one running. There is nothing to save.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)
    state.publish(state.Address(os.getpid(), f"{server.listening_address}/v1", str(weights)))
    _exit_when_idle(server, idle_seconds)


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
