"""Installing from a hub on loopback, and from a folder."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from gateway.local import LocalModelError, convert, install
from gateway.local.model import cache_folder, resolve
from tests.support import tiny_model

REVISION = "a" * 40
WEIGHTS = "model.safetensors"
PIECE = 100_000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        hub.targets.append(self.path)
        name = path.removeprefix(f"/owner/tiny/resolve/{REVISION}/")
        if path == "/api/models/owner/tiny":
            listing = {"id": "owner/tiny", "sha": REVISION, "siblings": [{"rfilename": name} for name in hub.files]}
            self.answer(json.dumps(listing).encode())
        elif name not in hub.files:
            self.send_error(404)
        else:
            self.answer(hub.files[name], name if self.command == "GET" else "")

    do_HEAD = do_GET

    def answer(self, content, name=""):
        hub = self.server
        start = 0 if hub.fault == "no ranges" else int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(content) - start))
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("X-Repo-Commit", REVISION)
        self.end_headers()
        fault = hub.fault if name == WEIGHTS else ""
        if name == WEIGHTS:
            hub.starts.append(start)
        if self.command == "GET":
            body = content[::-1] if fault == "damage" else content[start:]
            self.wfile.write(body[:PIECE] if fault in ("cut", "stall") else body)
        if fault == "stall":
            self.rfile.read()  # until the client is gone

    def log_message(self, *_):
        pass


@pytest.fixture
def source(tmp_path):
    return tiny_model.write(tmp_path / "source")


@pytest.fixture
def expected(source, tmp_path):
    convert.convert(source, tmp_path / "expected.gguf")
    return (tmp_path / "expected.gguf").read_bytes()


@pytest.fixture(autouse=True)
def hub(source, configure, monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("HF_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.files = {path.name: path.read_bytes() for path in source.iterdir()}
        hub.fault, hub.starts, hub.targets, hub.url = "", [], [], f"http://127.0.0.1:{hub.server_port}"
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        configure(local_model="owner/tiny")
        threading.Thread(target=hub.serve_forever, args=[0.01]).start()
        yield hub
        hub.shutdown()


def start(command):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-m", "workers.local", command], text=True, **pipes)


def output(command):
    process = start(command)
    stdout, stderr = process.communicate()
    assert process.returncode == 0, stderr
    return stdout


def complaint(process):
    stderr = process.communicate()[1]
    assert process.returncode == 1
    assert "Traceback" not in stderr
    return stderr.splitlines()[-1]


def installed(name="owner/tiny"):
    output("install")
    return resolve(name).weights.read_bytes()


def stalled_install(hub):
    hub.fault = "stall"
    process = start("install")
    while PIECE not in [part.stat().st_size for part in cache_folder().glob("*/*.part")]:
        assert process.poll() is None
        time.sleep(0.02)
    return process


def test_needs_gives_sizes_without_downloading(hub):
    needs = json.loads(output("needs"))
    assert (needs["model"], needs["ready"], hub.starts) == ("owner/tiny", False, [])
    assert sum(map(len, hub.files.values())) == needs["download_bytes"] < needs["disk_bytes"]


def test_an_installed_model_leaves_no_download_behind_and_needs_no_hub(hub, expected):
    assert installed() == expected
    assert not list(cache_folder().glob("*.partial"))
    hub.targets.clear()
    needs = json.loads(output("needs"))
    assert (needs["ready"], needs["download_bytes"], installed(), hub.targets) == (True, 0, expected, [])


def test_a_cut_connection_is_resumed(hub, expected):
    hub.fault = "cut"
    assert installed() == expected
    assert hub.starts == list(range(0, len(hub.files[WEIGHTS]), PIECE))


@pytest.mark.parametrize(("afterwards", "starts"), [("", [0, PIECE]), ("no ranges", [0, 0])])
def test_a_killed_download_is_resumed_if_the_hub_allows(hub, expected, afterwards, starts):
    with stalled_install(hub) as process:
        process.kill()
    assert not resolve("owner/tiny").ready
    hub.fault = afterwards
    assert installed() == expected
    assert hub.starts == starts


def test_ctrl_c_stops_quietly_and_keeps_what_arrived(hub):
    process = stalled_install(hub)
    process.send_signal(signal.SIGINT)
    assert "to resume" in complaint(process)
    assert json.loads(output("needs"))["download_bytes"] < sum(map(len, hub.files.values())) - PIECE


def test_two_installs_download_once(hub):
    both = [start("install"), start("install")]
    assert [(process.communicate()[0], process.returncode) for process in both] == [("", 0)] * 2
    assert hub.starts == [0]


def test_a_damaged_download_is_discarded(hub, expected):
    hub.fault = "damage"
    assert "arrived damaged" in complaint(start("install"))
    hub.fault = ""
    assert installed() == expected


def test_a_gguf_on_the_hub_is_taken_as_it_is(hub, configure):
    hub.files["q4/tiny.gguf"] = b"GGUF as published"
    configure(local_model="owner/tiny/q4/tiny.gguf")
    assert (installed("owner/tiny/q4/tiny.gguf"), hub.starts) == (b"GGUF as published", [])


def test_weights_in_the_hugging_face_cache_are_not_downloaded_again(hub, expected, tmp_path):
    tiny_model.write(tmp_path / "cache/huggingface/hub/models--owner--tiny/snapshots" / REVISION)
    assert (installed(), hub.starts) == (expected, [])


def test_every_request_goes_through_the_proxy(hub, expected, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", hub.url)
    assert installed() == expected
    assert all(target.startswith(hub.url) for target in hub.targets)  # only a proxy is sent the whole URL


def test_an_unreachable_hub_is_explained(hub):
    hub.shutdown()
    hub.server_close()
    assert json.loads(output("needs"))["download_bytes"] is None
    line = complaint(start("install"))
    assert "HF_ENDPOINT" in line and "JARVIS_LOCAL_MODEL" in line


@pytest.mark.parametrize(("name", "cause"), [("owner/typo", "HTTP 404"), ("owner/tiny/x.gguf", "has no x.gguf")])
def test_a_name_the_hub_lacks_is_explained(configure, name, cause):
    configure(local_model=name)
    assert cause in complaint(start("install"))


def test_an_unsupported_architecture_is_refused_before_its_weights_are_downloaded(hub):
    hub.files["config.json"] = b'{"model_type": "gpt2"}'
    assert "its architecture is gpt2" in complaint(start("install"))
    assert hub.starts == []


def test_a_folder_is_converted_again_when_its_weights_change(source, expected):
    install.install(resolve(str(source)))
    assert resolve(str(source)).weights.read_bytes() == expected
    os.utime(source / WEIGHTS, (0, 0))
    assert not resolve(str(source)).ready


def test_a_full_disk_is_found_before_any_work(source, monkeypatch):
    monkeypatch.setattr(install, "_free_disk", lambda: 1000)
    with pytest.raises(LocalModelError, match="Free some space"):
        install.install(resolve(str(source)))


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"rope_scaling": {"rope_type": "yarn"}}, "scales its rotary positions"),
        ({"no_rope_layers": [1, 0, 1, 0]}, "not every fourth"),
        ({"num_hidden_layers": 5}, "no file holds its tensor model.layers.4"),
    ],
)
def test_a_network_that_would_run_wrongly_is_refused(source, config, cause):
    with pytest.raises(LocalModelError, match=cause):
        install.install(resolve(str(tiny_model.write(source, **config))))


@pytest.mark.parametrize(("name", "keep"), [(WEIGHTS, 3), (WEIGHTS, PIECE), ("config.json", 9), ("tokenizer.json", 0)])
def test_a_folder_with_a_file_cut_short_is_refused(source, name, keep):
    os.truncate(source / name, keep)
    with pytest.raises(LocalModelError, match="Cannot convert"):
        install.install(resolve(str(source)))
