"""What plain HTTP can do to an OpenAI-protocol call."""

import base64
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import gateway
from tests.support import model_calls
from tests.support.model_calls import ask
from tests.support.scripted import Raw, chunk

model, pauses = model_calls.model, model_calls.pauses


def test_a_finished_stream_counts_though_the_server_holds_the_connection(model):
    answered = threading.Event()

    def held_open(_):
        yield from (chunk("Hello."), chunk(finish="stop"), "[DONE]")
        answered.wait()

    model.script = held_open
    assert ask(stream=True).text == "Hello."
    answered.set()
    assert len(model.asks) == 1


def test_a_redirect_names_the_address_to_use(model):
    model.script = lambda _: Raw(308, "", {"Location": f"{model.url}/moved"})
    with pytest.raises(gateway.ModelError, match="redirects to http://127"):
        ask()
    assert len(model.asks) == 1


def test_a_password_in_the_address_is_used_in_place_of_the_key(model, configure):
    configure(api_base=model.url.replace("//", "//me:pass@"))
    assert ask().text == "Hello."
    assert model.asks[0].headers["Authorization"] == f"Basic {base64.b64encode(b'me:pass').decode()}"


def test_a_proxy_that_refuses_is_named_without_its_password(model, configure, monkeypatch):
    class Refusing(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            self.send_error(407)

    with HTTPServer(("127.0.0.1", 0), Refusing) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        monkeypatch.setenv("https_proxy", f"http://me:short@127.0.0.1:{proxy.server_port}")
        configure(api_base="https://model.invalid/v1")
        with pytest.raises(gateway.ModelError, match="the proxy answered 407") as refusal:
            ask()
    assert "short" not in str(refusal.value)
