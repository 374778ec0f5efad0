"""A real service on a small disk, which is mounted where only this test's processes see it."""

import errno
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from threading import Event

import httpx
import pytest

from jarvis_project.full_disk import MESSAGE
from tests.support.scripted import ScriptedModel, call, say
from tests.support.service import Service, until


def test_a_full_disk_is_named_corrupts_nothing_and_work_goes_on_once_there_is_room(tmp_path):
    mounts = 'for disk in home other; do mkdir "$1/$disk" && mount -t tmpfs -o size=12m small "$1/$disk" || exit; done'
    script = f'{mounts}; exec "$0" -m {__name__} "$1"'
    subprocess.run(["unshare", "--mount", "sh", "-c", script, sys.executable, tmp_path], check=True)


def fill(disk):
    with pytest.raises(OSError) as caught, (disk / "filler").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(2**16))
    assert caught.value.errno == errno.ENOSPC


def writing_to_a_full_disk_keeps_the_old_file(service, disk):
    (disk / "notes.txt").write_text("old")
    fill(disk)
    step = {"id": "a", "tool": "write_file", "arguments": {"path": "notes.txt", "content": "new"}}
    run = service.run(tasks=[step], folder=str(disk))
    assert run["status"] == "failed" and "No space left" in run["error"], run
    assert "the disk is full" in service.cli("backup", str(disk / "backup"), check=False).stderr
    assert {path.name for path in disk.iterdir()} == {"filler", "notes.txt"}
    assert (disk / "notes.txt").read_text() == "old"


def every_interface_says_so(service, browser):
    def add():  # the database's log has some room in it, until that too is used up
        reply = service.http.post("/api/todos", json={"title": "Spare"})
        return None if reply.is_success else reply

    reply = until(add)
    assert (reply.status_code, reply.json()["error"]) == (507, {"code": "disk_full", "message": MESSAGE})
    token = next(value for name, value in browser.cookies.items() if "csrf" in name)
    page = browser.post("/todos/add", data={"title": "More"}, headers={"X-CSRFToken": token, "HX-Request": "true"})
    assert (page.status_code, page.text) == (507, MESSAGE)
    assert MESSAGE in service.cli("remind", "Friday 9am", "call", check=False).stderr
    assert MESSAGE in service.cli("status").stdout
    assert service.rows("/api/runs")


def main(home_disk, other_disk):
    asked, may_answer = Event(), Event()

    def script(ask):
        asked.set()
        may_answer.wait()
        return say("Done.") if ask.results else call("add_todo", title="Once")

    with ScriptedModel(script) as model, Service(model.url, home=home_disk / "home") as service:
        writing_to_a_full_disk_keeps_the_old_file(service, other_disk)
        browser = httpx.Client(base_url=service.url, trust_env=False, follow_redirects=True)
        browser.get(service.post("/api/sign-in-links")["url"])
        browser.get("/todos")
        run = service.submit()
        assert asked.wait(30)
        [redis] = service.pids("redis")

        fill(home_disk)
        try:
            every_interface_says_so(service, browser)
        finally:
            may_answer.set()
        os.kill(redis, signal.SIGKILL)  # so it is to be restarted, and that logged, with no room
        until(lambda: list(service.home.glob("run/redis.*.draft")))

        (home_disk / "filler").unlink()
        assert service.wait(run)["status"] == "completed"
        assert [todo["title"] for todo in service.rows("/api/todos")].count("Once") == 1 and len(model.asks) == 2
        assert service.run()["status"] == "completed"
        service.cli("rest")
        with closing(sqlite3.connect(service.home / "jarvis.sqlite3")) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert "Stopped." in (service.home / "logs/supervisor.log").read_text()


if __name__ == "__main__":
    main(Path(sys.argv[1], "home"), Path(sys.argv[1], "other"))
