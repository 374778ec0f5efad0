"""Speech from espeak-ng, audio in people's formats, and a stand-in for a provider's audio endpoints."""

import json
import re
import subprocess
import threading
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from types import SimpleNamespace

import av
import numpy as np

from voice.engine import audio

REQUEST = "Please remind me to call the bank tomorrow morning."


@cache
def said(text=REQUEST, voice="en-us"):
    return subprocess.run(
        ["espeak-ng", "-v", voice, "-s", "150", "--stdout", text], capture_output=True, check=True
    ).stdout


def samples(file, rate=16_000):
    return audio.decode(file, rate, 3600)


def seconds(file):
    return len(samples(file)) / 16_000


def wav(sound, rate=16_000):
    return audio.encode(np.asarray(sound, np.float32), rate, "wav")


def recoded(file, container, codec, rate, layout, options=None):
    result = BytesIO()
    with av.open(BytesIO(file)) as source, av.open(result, "w", container, options) as target:
        stream = target.add_stream(codec, rate, layout=layout, bit_rate=64_000)
        for frame in [*source.decode(audio=0), None]:
            target.mux(stream.encode(frame))
    return result.getvalue()


def words(text):
    return re.findall(r"[\u4e00-\u9fff]|[a-z0-9']+", text.lower())


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        provider = self.server.provider
        body = self.rfile.read(int(self.headers["Content-Length"]))
        provider.requests.append(SimpleNamespace(path=self.path, key=self.headers["Authorization"], body=body))
        if provider.replies:
            status, kind, content = provider.replies.pop(0)
        elif self.path == "/v1/audio/transcriptions":
            status, kind, content = 200, "application/json", json.dumps({"text": provider.hears}).encode()
        else:
            status, kind, content = 200, "audio/mpeg", recoded(said(), "mp3", "libmp3lame", 24_000, "mono")
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Provider:
    """Each of `replies` is (status, content type, content), and is given once in place of the usual reply."""

    KEY = "sk-voice-key-that-must-never-leak"

    def __init__(self, url):
        self.url = url
        self.reset()

    def reset(self):
        self.requests, self.replies, self.hears = [], [], REQUEST

    def settings(self, key=KEY):
        names = {"transcription_model": "openai/whisper-1", "speech_model": "openai/tts-1"}
        lines = [f'{setting} = "{name}"' for setting, name in names.items()]
        lines += [f'[models."{name}"]\napi_base = "{self.url}"\napi_key = "{key}"' for name in names.values()]
        return "\n".join(lines)

    @property
    def spoken(self):
        return [json.loads(request.body) for request in self.requests if request.path == "/v1/audio/speech"]


@contextmanager
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.provider = Provider(f"http://127.0.0.1:{server.server_port}/v1")
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server.provider
        server.shutdown()
