"""Starting a home's service at login, by the user's own systemd or launchd."""

import hashlib
import json
import os
import plistlib
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from jarvis_project import config
from operations.service import launch, state
from operations.service.launch import ServiceError

STOP_SECONDS = 60


def _name() -> str:
    is_default = config.home() == Path("~/.jarvis").expanduser().resolve()
    return "jarvis" if is_default else f"jarvis-{hashlib.sha256(bytes(config.home())).hexdigest()[:8]}"


def _saved() -> Path:
    """Keys are among the variables, so they stay in the home and out of the unit."""
    return config.home_folder("secrets") / "service.json"


def _command() -> list[str]:
    return [sys.executable, "-P", os.path.realpath(sys.argv[0]), "start", "--foreground"]


def _quoted(word: str) -> str:
    return json.dumps(word.replace("%", "%%"), ensure_ascii=False)


class Systemd:
    def __init__(self) -> None:
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        self.file = settings / "systemd/user" / f"{_name()}.service"
        self.enable, self.start = (["systemctl", "--user", verb, self.file.name] for verb in ("enable", "restart"))
        self.disable = ["systemctl", "--user", "disable", "--now", self.file.name]

    def content(self, command: list[str]) -> bytes:
        program, *arguments = command
        words = [program, *(word.replace("$", "$$") for word in arguments)]
        return os.fsencode(f"""[Unit]
Description=Jarvis

[Service]
Environment={_quoted(f"JARVIS_HOME={config.home()}")}
ExecStart={" ".join(map(_quoted, words))}
# What it prints is a sign-in link, which is a secret.
StandardOutput=null
StandardError=journal
Restart=on-failure
RestartSec=10
KillMode=mixed
TimeoutStopSec={STOP_SECONDS}

[Install]
WantedBy=default.target
""")


class Launchd:
    def __init__(self) -> None:
        self.label, domain = f"local.{_name()}", f"gui/{os.getuid()}"
        self.file = Path.home() / "Library/LaunchAgents" / f"{self.label}.plist"
        self.enable = ["launchctl", "enable", f"{domain}/{self.label}"]
        self.start = ["launchctl", "bootstrap", domain, str(self.file)]
        self.disable = ["launchctl", "bootout", f"{domain}/{self.label}"]

    def content(self, command: list[str]) -> bytes:
        return plistlib.dumps(
            {
                "Label": self.label,
                "ProgramArguments": command,
                "EnvironmentVariables": {"JARVIS_HOME": str(config.home())},
                "RunAtLoad": True,
                "KeepAlive": {"SuccessfulExit": False},
                "ExitTimeOut": STOP_SECONDS,
                "StandardErrorPath": str(config.home_folder("logs") / "launchd.log"),
            }
        )


def manager() -> Systemd | Launchd:
    return Launchd() if sys.platform == "darwin" else Systemd()


def write() -> Path:
    if config.current().url:
        raise ServiceError("JARVIS_URL names another server. Install the service there, or unset it.")
    _saved().touch(0o600)
    _saved().write_text(
        json.dumps(state.variables() | launch.carried(os.environ) | {"JARVIS_HOME": str(config.home())})
    )
    chosen = manager()
    chosen.file.parent.mkdir(parents=True, exist_ok=True)
    chosen.file.write_bytes(chosen.content([*_command(), "--as-service"]))
    return chosen.file


def enable() -> str:
    """Hand the home over to the manager. Returns why that failed, or ""."""
    from operations.service import control

    chosen = manager()
    _complaint(chosen.disable)  # an earlier installation
    complaint = _complaint(chosen.enable)
    if complaint:
        return complaint
    control.rest()
    return _complaint(chosen.start)


def remove() -> Path | None:
    chosen = manager()
    if not chosen.file.exists():
        return None
    _complaint(chosen.disable)  # it may never have been enabled
    chosen.file.unlink()
    _saved().unlink(missing_ok=True)
    return chosen.file


def _complaint(command: list[str]) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=2 * STOP_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"`{command[0]}` did not run: {error}"
    return f"`{' '.join(command)}` failed: {launch.last_line(done.stderr)}" if done.returncode else ""


def become_service() -> NoReturn:
    """Begin again with the saved variables, since `jarvis worker` reads them from this process."""
    command = _command()
    os.execve(command[0], command, os.environ | json.loads(_saved().read_text()))
