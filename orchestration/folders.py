"""Removing a folder in which commands have worked."""

import os
import shutil
from contextlib import suppress
from pathlib import Path


def remove(path: Path) -> None:
    """Build tools leave read-only folders, which cannot be emptied as they are. No link is followed."""
    if path.is_symlink() or not path.is_dir():
        return path.unlink(missing_ok=True)
    for folder, inner, _ in os.walk(path):
        for each in (Path(folder, name) for name in ("", *inner)):
            if not each.is_symlink():
                with suppress(OSError):
                    each.chmod(0o700)
    return shutil.rmtree(path, ignore_errors=True)
