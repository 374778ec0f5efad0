import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import voice
from tests.support.service import until
from voice import link, speech


@pytest.fixture
def started(configure, monkeypatch):
    """The voice processes that the test starts. They leave after a short rest."""
    each, popen = [], subprocess.Popen
    program = (
        "import socket; from voice.engine import server as s; s.IDLE_SECONDS = 0.5; s.serve(socket.socket(fileno=0))"
    )

    def start(command, **options):
        each.append(popen([sys.executable, "-c", program], **options))
        return each[-1]

    monkeypatch.setattr(subprocess, "Popen", start)
    yield each
    for process in each:
        process.kill()


def refusal(language="", audio=b"not audio"):
    with pytest.raises(voice.VoiceError) as raised:
        speech.transcribe(SimpleNamespace(profile=SimpleNamespace(language=language)), audio)
    return str(raised.value)


def test_callers_share_one_process_which_leaves_when_idle_and_comes_back(started):
    with ThreadPoolExecutor(2) as pool:
        english, chinese = pool.map(refusal, ["", "zh-hans"])
    assert "not audio" in english and "无法读取" in chinese and len(started) == 1
    assert started[0].wait(30) == 0 and not link.ENGINE.process()
    assert refusal() == english


def test_a_crash_fails_the_call_with_one_line(started):
    with ThreadPoolExecutor(1) as pool:
        failed = pool.submit(refusal)
        until(link.ENGINE.address_file().exists)
        started[0].kill()
    assert "logs/voice.log" in failed.result()


def test_a_caller_without_the_key_gets_nothing(started):
    link._connect().close()
    with socket.create_connection(("127.0.0.1", int(link.ENGINE.address_file().read_text())), 30) as connection:
        connection.sendall(json.dumps({"key": "wrong", "job": "speak", "size": 0}).encode() + b"\n")
        assert connection.recv(100) == b""


def test_too_large_a_recording_starts_nothing(started):
    assert "25 MiB" in refusal(audio=bytes(25 * 2**20 + 1)) and started == []
