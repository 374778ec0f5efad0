"""A user's git repository."""

import os
import subprocess

LINES = "".join(f"line {number}\n" for number in range(1, 10))


def git(folder, *arguments):
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(
        ["git", *arguments], cwd=folder, env=environment, check=True, capture_output=True, text=True
    ).stdout.rstrip()


def commit(folder, **files):
    for name, content in files.items():
        (folder / name).write_text(content)
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "The user's commit")
    return git(folder, "rev-parse", "HEAD")


def repository(folder, **files):
    git(folder, "init", "--initial-branch=main")
    git(folder, "config", "user.name", "Owner")
    git(folder, "config", "user.email", "owner@example.com")
    return commit(folder, **files or {"code": LINES})
