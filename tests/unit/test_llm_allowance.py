"""A request is paid for once: every attempt is counted, and none may use more than that."""

import json
import socket
import threading
from dataclasses import replace

import pytest

import gateway
from tests.support import model_calls
from tests.support.model_calls import HELLO, TOOLS, ask, both_ways, complete
from tests.support.scripted import Raw, ScriptedModel, chunk, in_turn, refuse, say

model, pauses = model_calls.model, model_calls.pauses

REQUEST = gateway.Request("", HELLO, TOOLS, 1000)
PROMPT = gateway.estimate_tokens(HELLO, TOOLS)
HALF_A_BODY = Raw(200, '{"choices": [{"message": {"content": "Some wo')


def failed(request=REQUEST, *, stream=True):
    with pytest.raises(gateway.ModelError) as caught:
        complete(request, on_text=(lambda *_: None) if stream else None)
    return caught.value


def test_each_billed_attempt_needs_its_own_payment_and_the_fallback_is_still_reached(model, configure):
    model.script = lambda _: [chunk("Some words")]
    with ScriptedModel() as spare:
        configure(f'fallback_models = ["openai/spare"]\n[models."openai/spare"]\napi_base = "{spare.url}"')
        request = REQUEST
        for attempt in range(1, 5):
            error = failed(request)
            assert (type(error), len(model.asks), spare.asks) == (gateway.TryAgain, attempt, [])
            assert error.usage == gateway.Usage(PROMPT, 4, None, "openai/scripted")
            request = replace(request, tried=error.tried)
        usage = ask(tried=request.tried).usage
    assert (usage.model, usage.output_tokens, len(model.asks)) == ("openai/spare", 20, 4)


def test_the_last_cut_attempt_is_counted_when_nothing_answers(model):
    model.script = in_turn(*[refuse(500, "Oops")] * 3, [chunk("Some words")])
    error = failed()
    assert (type(error), error.usage.output_tokens) == (gateway.RetryLater, 4)


def test_refusals_cost_nothing(model):
    model.script = lambda _: refuse(503, "Busy")
    assert (failed().usage, len(model.asks)) == (gateway.Usage(), 4)


def test_an_error_that_comes_with_a_bill_is_counted(model):
    bill = {"prompt_tokens": 70, "completion_tokens": 900}
    model.script = lambda _: Raw(200, json.dumps({"error": {"message": "Upstream failed"}, "usage": bill}))
    assert failed(stream=False).usage == gateway.Usage(70, 900, None, "openai/scripted")


def test_an_unstreamed_reply_that_breaks_off_counts_as_all_that_was_asked_for(model):
    model.script = lambda _: HALF_A_BODY
    assert failed(stream=False).usage == gateway.Usage(PROMPT, 1000, None, "openai/scripted")


@pytest.mark.parametrize("name", ["openai/scripted", "anthropic/scripted"])
def test_a_connection_that_breaks_is_counted_and_one_never_made_is_not(configure, pauses, name):
    def hang_up():
        connection, _ = server.accept()
        with connection:
            connection.recv(65536)

    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        configure(model=name, api_base=f"http://127.0.0.1:{server.getsockname()[1]}", api_key=model_calls.KEY)
        assert failed(stream=False).usage == gateway.Usage()
        server.listen()
        threading.Thread(target=hang_up, daemon=True).start()
        assert failed(stream=False).usage == gateway.Usage(PROMPT, 1000, None, name)


ENDLESS = {
    "text": chunk("word " * 8),
    "reasoning": chunk(reasoning_content="word " * 8),
    "reasoning in blocks": chunk(reasoning_details=[{"type": "reasoning.text", "text": "word " * 8}]),
    "a think block": chunk("<think>word "),
    "arguments": chunk(tool_calls=[{"index": 0, "function": {"name": "add_todo", "arguments": "word " * 8}}]),
}


@pytest.mark.parametrize("piece", ENDLESS.values(), ids=ENDLESS)
def test_a_stream_that_passes_its_allowance_is_hung_up_on_and_counted(model, piece):
    hung_up = threading.Event()

    def endless(_):
        try:
            while True:
                yield piece
        finally:
            hung_up.set()

    model.script = endless
    reply = ask(stream=True, allowance=1500)
    assert reply.usage == gateway.Usage(PROMPT, 1500, None, "openai/scripted") and len(reply.text) <= 6000
    assert all("cut off" in each.fault for each in reply.calls or [reply])
    assert hung_up.wait(30) and len(model.asks) == 1


@pytest.mark.parametrize("answer", [say, lambda text: [chunk(text)]], ids=["body", "one chunk"])
def test_a_huge_response_is_not_read_to_its_end(model, answer):
    model.script = lambda _: answer("word" * 5_000_000)
    reply = ask()
    assert "cut off" in reply.fault and not reply.text and 1000 < reply.usage.output_tokens < 1_000_000


@pytest.mark.parametrize(("reported", "counted"), [(0, 5000), (20, 5000), (6000, 6000)])
def test_a_whole_reply_over_its_allowance_counts_for_all_that_it_holds(model, reported, counted):
    model.script = lambda _: say("word" * 5000, usage={"completion_tokens": reported})
    reply = ask()
    assert "cut off" in reply.fault and reply.usage.output_tokens == counted


def test_a_whole_reply_that_its_provider_counts_as_within_the_limit_is_kept(model):
    model.script = lambda _: say("Здравствуйте " * 400, usage={"completion_tokens": 800})
    reply = ask()
    assert (reply.fault, len(reply.text.split()), reply.usage.output_tokens) == ("", 400, 800)


@both_ways
def test_a_reply_of_long_words_fits_in_the_margin(model, stream):
    model.script = lambda _: say("lengthy " * 990, usage={})
    reply = ask(stream=stream, allowance=2000)
    assert (reply.fault, len(reply.text.split())) == ("", 990)


def test_a_long_prompt_is_quoted_and_charged_at_its_higher_price(model, configure, monkeypatch):
    listed = {"input_cost_per_token": 1e-6, "output_cost_per_token": 4e-6, "cache_creation_input_token_cost": 1.5e-6}
    listed |= {f"{name}_above_200k_tokens": 2 * price for name, price in listed.items()}
    monkeypatch.setattr("gateway.catalog.describe", lambda _: listed)
    model.script = lambda _: say("Hi.", usage={"prompt_tokens": 250_000, "completion_tokens": 100})
    assert ask().usage.cost_usd == pytest.approx(250_000 * 2e-6 + 100 * 8e-6)
    assert (gateway.prices("", 200_000), gateway.prices("", 200_001)) == ((1.5e-6, 4e-6), (3e-6, 8e-6))
    configure('[models."openai/scripted"]\ninput_price = 5\noutput_price = 7')
    assert gateway.prices("", 200_001) == (5e-6, 7e-6)
