"""Which code the running service was started from. A clone changes with no new version number, so this hashes it."""

from hashlib import sha256
from pathlib import Path

from operations.service import state
from processes import registry

PACKAGES = (
    "jarvis_project",
    "interfaces",
    "operations",
    "workers",
    "tools",
    "assistant",
    "voice",
    "workspaces",
    "orchestration",
    "gateway",
    "processes",
    "texts",
)
SOURCES = (".py", ".md", ".html", ".mo", ".toml", ".jinja")


def _stamp() -> str:
    """The supervisor's pid and a hash of the code. The pid shows up a stamp that an earlier service left behind."""
    root, digest = Path(__file__).parents[2], sha256()
    for path in sorted(path for name in PACKAGES for path in (root / name).rglob("*") if path.suffix in SOURCES):
        digest.update(path.read_bytes())
    supervisor = registry.running().get(state.SUPERVISOR)
    return f"{supervisor and supervisor.pid} {digest.hexdigest()}"


def record() -> None:
    state.run_file("build").write_text(_stamp())


def is_running() -> bool:
    """Is the service running this very code?"""
    file = state.run_file("build")
    return file.exists() and file.read_text() == _stamp()
