"""Runs a program, and kills all that it started once it exits or this script's standard input closes.

A worker or a remote agent holds the other end of that input, and the kernel closes it however that dies.
After `--with-input` the program reads that input, and has a moment to end by itself once it closes.
"""

import ctypes
import os
import select
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil

PR_SET_CHILD_SUBREAPER = 36
GRACE_SECONDS, PARTING_SECONDS = 5, 1.5
WITH_INPUT = "--with-input"


def shell() -> str:
    return shutil.which("bash", path="/bin") or "/bin/sh"


def _kill_when_released(program: subprocess.Popen[bytes], with_input: bool) -> None:
    if with_input:
        hang_up = select.poll()
        hang_up.register(sys.stdin, select.POLLHUP)
        hang_up.poll()
        time.sleep(PARTING_SECONDS)
    else:
        os.read(sys.stdin.fileno(), 1)
    _kill_tree(program)
    time.sleep(GRACE_SECONDS)
    os._exit(1)  # what is left cannot be killed (it used sudo, say), and the worker must not wait for it


def _kill_tree(program: subprocess.Popen[bytes]) -> None:
    descendants = psutil.Process().children(recursive=True)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(program.pid, signal.SIGKILL)
    for process in descendants:
        with suppress(psutil.Error):
            process.kill()


def main(arguments: list[str]) -> int:
    if sys.platform == "linux":  # orphans then become our children, so a daemon cannot slip away
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    if with_input := arguments[0] == WITH_INPUT:
        signal.signal(signal.SIGTERM, lambda *_: None)  # sent when the input has closed, and must not orphan it
    stdin = None if with_input else subprocess.DEVNULL
    program = subprocess.Popen(arguments[with_input:], stdin=stdin, start_new_session=True)
    threading.Thread(target=_kill_when_released, args=[program, with_input], daemon=True).start()
    code = program.wait()
    with suppress(ChildProcessError):
        while True:  # again after each death, in case one forked while it was being killed
            _kill_tree(program)
            os.wait()
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
