"""Each chat service, through its loopback stand-in, on one real Jarvis."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib import import_module

import psutil

from tests.support.scripted import ScriptedModel, call, say
from tests.support.service import Service, until

SERVICES = ("telegram", "wechat", "wecom", "feishu")
FRIEND, STRANGER = "1001", "2002"


def script(ask):
    last = ask.messages[-1]
    if last["role"] == "tool":
        return say(f"The tool said: {last['content']}")
    if wish := re.search(r"Remind me to (\w+)", last["content"]):
        return call("create_reminder", text=f"Time to {wish[1]}", at="in 2 seconds")
    return call("run_command", command="echo $((6 * 7))")


def hears(app, sender, words):
    return until(lambda: next((text for text in app.heard(sender) if words in text), None), 60)


def use(jarvis, name, app):
    settings = [f"--set={key}={value}" for key, value in app.settings.items()]
    jarvis.post("/api/users", username=name, grants=["run_command"])
    with jarvis.spawn("channel", "add", name, "--user", name, *settings) as guide:
        assert any("Connecting" in line for line in guide.stderr)
        until(lambda: {"name": name, "state": "connected"} in jarvis.get("/api/status")["channels"], 60)
        app.say(FRIEND, "Hello")
        app.say(STRANGER, "Remind me to intrude")
        guide.stdin.write(f"mistyped\n{hears(app, FRIEND, 'not paired').split()[-1]}\n")
        guide.stdin.close()
        told = guide.stderr.read()
        assert "is ready" in guide.stdout.read() and ("need a fallback" in told) == (name == "wechat"), told
    hears(app, FRIEND, "This is a test")

    app.say(FRIEND, "Remind me to stretch", id="500")
    app.say(FRIEND, "Remind me to stretch", id="500")
    hears(app, FRIEND, "✓ create_reminder")
    until(lambda: any(text.startswith("Time to stretch") for text in app.heard(FRIEND)))

    app.say(FRIEND, "Work it out")
    assert "command: echo $((6 * 7))" in hears(app, FRIEND, "Approval needed")
    app.say(STRANGER, "yes")
    app.say(FRIEND, "yes")
    hears(app, FRIEND, "run_command command=")
    [refusal] = app.heard(STRANGER)
    assert "not paired" in refusal


def test_on_each_channel_a_paired_user_is_served_and_a_stranger_is_refused():
    with ExitStack() as stack:
        apps = {name: stack.enter_context(import_module(f"tests.support.chat.{name}").StandIn()) for name in SERVICES}
        model = stack.enter_context(ScriptedModel(script))
        jarvis = stack.enter_context(Service(model.url))
        assert not jarvis.pids("channels")
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda name: use(jarvis, name, apps[name]), SERVICES))
        for app in apps.values():
            assert "42" in hears(app, FRIEND, "✓ run_command")
        assert len({ask.run for ask in model.asks}) == 2 * len(SERVICES)

        [pid] = jarvis.pids("channels")
        psutil.Process(pid).kill()
        apps["telegram"].say(FRIEND, "/help")
        hears(apps["telegram"], FRIEND, "/continue")

        kept = [*jarvis.home.glob("logs/*"), *jarvis.home.glob("jarvis.sqlite3*")]
        written = b"".join(path.read_bytes() for path in kept) + jarvis.cli("channels", "--json").stdout.encode()
        for app in apps.values():
            secret = app.settings.get("token") or app.settings.get("secret") or app.settings["app_secret"]
            assert secret.encode() not in written

        for row in jarvis.rows("/api/channels"):
            jarvis.http.delete(f"/api/channels/{row['id']}").raise_for_status()
        until(lambda: not jarvis.pids("channels"))
