"""While it is up, this process reaches no address, starts no program and keeps to one folder, or the test fails."""

import os
import sys
import zoneinfo
from contextlib import contextmanager
from pathlib import Path

NETWORK = {"socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"}
PROGRAMS = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork"}
READS = {"open", "os.listdir", "os.scandir"}
WRITES = {"os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.chmod", "os.symlink", "shutil.rmtree"}
CODE = (str(Path(__file__).parents[3]), sys.prefix, sys.base_prefix, *zoneinfo.TZPATH)
CACHES = ("__pycache__", ".hypothesis")

_raised = []


def _allowed(event, arguments, folder):
    if event in NETWORK | PROGRAMS:
        return False
    if isinstance(arguments[0], int):
        return True
    path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
    if event == "open" and path == "/":  # where a walk down to the folder begins, one link-proof step at a time
        return True
    writes = event in WRITES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
    return path.startswith(folder) or (path.startswith(CODE) and (not writes or any(name in path for name in CACHES)))


def _audit(event, arguments, watched=NETWORK | PROGRAMS | READS | WRITES):
    if _raised and event in watched:
        folder, stopped = _raised[-1]
        if not _allowed(event, arguments, folder):
            stopped.append((event, arguments))
            raise PermissionError(f"The fence stopped {event}.")


sys.addaudithook(_audit)


@contextmanager
def around(folder):
    """Gives the list of what it has stopped."""
    _raised.append((str(folder), stopped := []))
    try:
        yield stopped
    finally:
        _raised.pop()
