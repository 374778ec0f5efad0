"""The project's folder, which this skill may read and cannot change."""

import json
import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

ABOUT = json.loads((Path(__file__).parents[1] / "assets/project.json").read_bytes())
FOLDER = Path(os.environ.get("PROJECT_FOLDER") or ABOUT["path"])
BUILT = {"node_modules", "target", "build", "dist", "public", "_site", "themes", "vendor", "venv", "__pycache__"}
NOW = datetime.now().astimezone()


def files(*suffixes: str) -> list[Path]:
    """Newest first."""
    found = {}
    for parent, folders, names in os.walk(FOLDER):
        folders[:] = [name for name in folders if name[0] != "." and name not in BUILT]
        for path in (Path(parent, name) for name in names if name[0] != "."):
            with suppress(OSError):
                if (not suffixes or path.suffix.lower() in suffixes) and path.is_file():
                    found[path] = path.stat().st_mtime
    return sorted(found, key=lambda path: (-found[path], path))


def read(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        content = file.read(4_000_000)
        for encoding in ("utf-16",) if content[:2] in (b"\xff\xfe", b"\xfe\xff") else ("utf-8-sig", "gbk", "latin-1"):
            with suppress(UnicodeDecodeError):
                return content.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    return ""


def name(path: Path) -> str:
    return os.fsencode(os.path.relpath(path, FOLDER)).decode(errors="replace")


def edit(path: Path) -> str:
    at = datetime.fromtimestamp(path.stat().st_mtime).astimezone()
    days = (NOW.date() - at.date()).days
    ago = "today" if days < 1 else "yesterday" if days == 1 else f"{days} days ago"
    return f"{name(path)}, {at:%Y-%m-%d %H:%M} ({ago})"


def begin(newest_first: list[Path]) -> None:
    print(f"Project: {ABOUT['name']}")
    print(f"Last edit: {edit(newest_first[0]) if newest_first else 'none, for there are no files to report on'}")
