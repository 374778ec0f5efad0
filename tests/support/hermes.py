"""The real Hermes Agent, from an environment of its own, in a scratch home."""

import os
import subprocess
import sys
import tempfile
from hashlib import sha256
from pathlib import Path

import httpx
import yaml
from filelock import FileLock

from tests.support.service import free_port, until

# Made by `uv pip compile --generate-hashes --no-header --no-annotate`, from hermes-agent==0.19.0 and aiohttp.
LOCK = Path(__file__).with_name("hermes.lock")
KEY = "hermes-key-that-must-never-leak"
MOST_RUNS = 3
OFFLINE = {
    "model_catalog": {"enabled": False},
    "security": {"allow_lazy_installs": False, "tirith_enabled": False},
    "computer_use": {"cua_telemetry": False},
    # Each of these would make model calls of its own.
    "auxiliary": {"title_generation": {"enabled": False}},
    "curator": {"enabled": False},
    "memory": {"nudge_interval": 0},
    "skills": {"creation_nudge_interval": 0},
}


def install():
    """The `hermes` program. The first call installs it, and later ones find it in the cache."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "jarvis-tests"
    cache.mkdir(parents=True, exist_ok=True)
    folder = cache / f"hermes-{sha256(LOCK.read_bytes() + sys.version.encode()).hexdigest()[:12]}"
    with FileLock(f"{folder}.lock"):
        if not (folder / "installed").exists():
            subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
            options = ["--quiet", "--disable-pip-version-check", "--require-hashes", "--no-deps"]
            subprocess.run([folder / "bin/pip", "install", *options, "--requirement", LOCK], check=True)
            (folder / "installed").touch()
    return folder / "bin/hermes"


class Hermes:
    """Start it only inside a `Network`: whatever its settings say, it may look a list of models up."""

    def __init__(self, program, model_url):
        self._scratch = tempfile.TemporaryDirectory(prefix="hermes-", ignore_cleanup_errors=True)
        self.program, self.model_url, self.port = program, model_url, free_port()
        self.home, self.folder = Path(self._scratch.name, "home"), Path(self._scratch.name, "folder")
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, headers={"Authorization": f"Bearer {KEY}"}, trust_env=False)

    def __enter__(self):
        self.home.mkdir()
        self.folder.mkdir()
        self.configure()
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self.http.close()
        self._scratch.cleanup()

    def configure(self, approval_seconds=600):
        model = {"provider": "custom", "default": "scripted", "base_url": self.model_url, "api_key": "none"}
        settings = OFFLINE | {
            "model": model | {"context_length": 128_000},
            "approvals": {"mode": "manual", "timeout": approval_seconds},
            "terminal": {"cwd": str(self.folder)},
            "gateway": {"api_server": {"max_concurrent_runs": MOST_RUNS}},
            "platform_toolsets": {"api_server": ["terminal", "file"]},
        }
        (self.home / "config.yaml").write_text(yaml.safe_dump(settings))

    def start(self):
        server = {"ENABLED": "true", "HOST": "127.0.0.1", "PORT": str(self.port), "KEY": KEY}
        env = {f"API_SERVER_{name}": value for name, value in server.items()}
        env |= {"PATH": os.defpath, "HOME": str(self.home), "HERMES_HOME": str(self.home), "DO_NOT_TRACK": "1"}
        with (self.home / "output").open("a") as log:
            command = [self.program, "gateway", "run"]
            self.process = subprocess.Popen(command, env=env, cwd=self.folder, stdout=log, stderr=log)
        until(self._answers, 120)

    def _answers(self):
        assert self.process.poll() is None, (self.home / "output").read_text()
        try:
            return self.http.get("/health").is_success
        except httpx.TransportError:
            return False

    @property
    def busy(self):
        return self.http.get("/health/detailed").json()["readiness"]["checks"]["background_queues"]["active_api_runs"]

    def kill(self):
        self.process.kill()
        self.process.wait()
