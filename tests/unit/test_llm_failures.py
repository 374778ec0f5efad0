"""Retries, fallbacks, refused features and stopping."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

import gateway
from gateway import local
from tests.support import model_calls
from tests.support.model_calls import KEY, after, ask, both_ways, made
from tests.support.scripted import Raw, ScriptedModel, call, chunk, in_turn, raw_call, refuse, say

model, pauses = model_calls.model, model_calls.pauses


@pytest.fixture
def spare(model, configure):
    with ScriptedModel(lambda _: say("From the spare.")) as server:
        configure(f'fallback_models = ["openai/spare"]\n[models."openai/spare"]\napi_base = "{server.url}"')
        yield server


@pytest.mark.parametrize(
    "refusal",
    [
        refuse(401, f"Bad key\n{KEY}"),
        refuse(403, "Forbidden"),
        refuse(404, "No such model"),
        refuse(429, "insufficient_quota"),
    ],
)
def test_a_lasting_refusal_is_not_retried_and_names_the_fix(model, refusal):
    model.script = lambda _: refusal
    with pytest.raises(gateway.ModelError, match=r"^openai/scripted failed .*jarvis setup.*$") as caught:
        ask()
    assert caught.type is gateway.ModelError and KEY not in str(caught.value) and len(model.asks) == 1


@pytest.mark.parametrize("status", [429, 503])
def test_a_short_retry_after_is_waited_and_a_long_one_parks(model, pauses, status):
    model.script = in_turn(refuse(status, "Busy", {"Retry-After": 2}), refuse(status, "Busy", {"Retry-After": 3600}))
    with pytest.raises(gateway.RetryLater) as caught:
        ask()
    assert (pauses, caught.value.seconds) == ([2], 3600)


def test_retry_after_may_be_a_date(model):
    model.script = lambda _: refuse(429, "Busy", {"Retry-After": formatdate(time.time() + 3600, usegmt=True)})
    with pytest.raises(gateway.RetryLater) as caught:
        ask()
    assert caught.value.seconds == pytest.approx(3600, abs=200)


@both_ways
@pytest.mark.parametrize(
    "reply",
    [
        refuse(500, "Oops"),
        refuse(429, "Busy", {"Retry-After": "nan"}),
        Raw(200, "<html>Sign in</html>", {"Content-Type": "text/html"}),
        Raw(200, "[]"),
        Raw(200, '{"choices": []}'),
        Raw(200, '{"error": {"message": "Upstream failed", "code": 502}}'),
    ],
)
def test_other_trouble_is_retried_a_few_times_and_then_parks(model, pauses, stream, reply):
    model.script = lambda _: reply
    with pytest.raises(gateway.RetryLater):
        ask(stream=stream)
    assert len(model.asks) == 4 and sum(pauses) < 4


def test_a_server_that_is_down_parks(model, configure):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        configure(api_base=f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(gateway.RetryLater, match="Connection"):
            ask()


@pytest.mark.parametrize("refusal", [refuse(401, "No"), refuse(404, "No"), refuse(500, "Oops")])
def test_the_fallback_answers_without_the_first_models_key(model, spare, refusal):
    model.script = lambda _: refusal
    reply = ask(headers={"X-Jarvis-Role": "analyst"})
    assert (reply.text, reply.model) == ("From the spare.", "openai/spare")
    assert spare.asks[0].role == "analyst" and "Authorization" not in spare.asks[0].headers


def test_a_model_that_asked_for_an_hour_is_left_alone_while_another_answers(model, spare):
    model.script = lambda _: refuse(429, "Busy", {"Retry-After": 3600})
    assert ask().text == ask().text == "From the spare."
    assert len(model.asks) == 1


def test_a_fallback_is_not_sent_another_models_reasoning(model, spare):
    model.script = in_turn(say("Hi.", reasoning_content="Hmm."), refuse(401, "No"))
    ask(after(ask()))
    assert spare.asks[0].messages[2] == {"role": "assistant", "content": "Hi."}


@pytest.mark.parametrize(
    "refusal",
    [
        refuse(400, "This model's maximum context length is 8192 tokens, 100 of them in the functions."),
        refuse(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        refuse(500, "the request exceeds the available context size"),
        refuse(413, "Request too large"),
    ],
)
def test_a_prompt_that_is_too_long_is_reported_as_such(model, refusal):
    model.script = lambda _: refusal
    with pytest.raises(gateway.ContextOverflow):
        ask()
    assert len(model.asks) == 1


@pytest.mark.parametrize(
    ("key", "complaint"),
    [
        ("stream_options", "Unrecognized request argument supplied: stream_options"),
        ("stream", "Your organization must be verified to stream this model."),
        ("tool_choice", "tool_choice 'required' is not supported with thinking enabled"),
        ("max_tokens", "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
    ],
)
def test_a_refused_parameter_costs_one_request_once(model, key, complaint):
    model.script = lambda asked: refuse(400, complaint) if key in asked.body else call("list_todos")
    for _ in range(2):
        assert made(ask(stream=True, require_tool=True)) == [("list_todos", {})]
    assert len(model.asks) == 3 and model.asks[-1].tools


def test_a_feature_is_not_given_up_unless_that_helps(model):
    model.script = in_turn(*[refuse(400, "Tools are not supported on Tuesdays")] * 2, say("Hi."))
    with pytest.raises(gateway.ModelError):
        ask()
    ask()
    assert model.asks[-1].tools


@pytest.mark.parametrize(
    ("unwanted", "complaint"),
    [
        ("reasoning_content", "messages.2: property 'reasoning_content' is unsupported"),
        ("x" * 41, "Invalid 'messages[2].tool_calls[0].id': string too long."),
        ("tool_calls", "The toolConfig field must be defined when using toolUse and toolResult content blocks."),
    ],
)
def test_a_history_that_the_provider_refuses_is_fitted_to_it(model, unwanted, complaint):
    first = raw_call("list_todos", "{}", call_id="x" * 100)
    first.message["reasoning_content"] = "Hmm."
    model.script = lambda _: first
    history = after(ask())
    model.script = lambda asked: refuse(400, complaint) if unwanted in asked.text else say("Fine.")
    assert ask(history, tools=[]).text == "Fine."
    assert "Done." in model.asks[-1].text


def test_a_stop_before_the_first_token_ends_the_call(model):
    stop, release = threading.Event(), threading.Event()
    model.script = lambda _: (stop.set(), release.wait(), say("Late."))[-1]
    with pytest.raises(gateway.Stopped):
        ask(stop=stop)
    release.set()


def test_a_stop_mid_stream_hangs_up_and_counts_what_was_used(model):
    stop, hung_up = threading.Event(), threading.Event()

    def endless(_):
        try:
            while True:
                yield chunk("word ")
                time.sleep(0.005)
        finally:
            hung_up.set()

    model.script = endless
    with pytest.raises(gateway.Stopped) as caught:
        ask(stop=stop, on_text=lambda *_: stop.set())
    assert caught.value.usage.output_tokens > 0 and hung_up.wait(30)


def test_a_stop_ends_a_retry_wait(configure, monkeypatch):
    stop = threading.Event()
    monkeypatch.setattr("gateway.exchange.LONGEST_PAUSE", 3600)
    with ScriptedModel(lambda _: refuse(429, "Busy", {"Retry-After": 3600})) as server:
        configure(model="openai/scripted", api_base=server.url)
        threading.Timer(0.2, stop.set).start()
        with pytest.raises(gateway.Stopped):
            ask(stop=stop)


def test_a_stop_does_not_wait_for_the_local_model_to_start(configure, monkeypatch):
    stop, release = threading.Event(), threading.Event()
    configure(model="local")
    monkeypatch.setattr(local, "endpoint", lambda: (stop.set(), release.wait()))
    with pytest.raises(gateway.Stopped):
        ask(stop=stop)
    release.set()


def test_a_local_model_that_cannot_start_says_why(configure, monkeypatch):
    def fail():
        raise local.LocalModelError("The disk is full.")

    configure(model="local")
    monkeypatch.setattr(local, "endpoint", fail)
    with pytest.raises(gateway.ModelError, match="The disk is full") as caught:
        ask()
    assert caught.type is gateway.ModelError


def test_256_calls_are_in_flight_at_once(model):
    everyone = threading.Barrier(256, timeout=60)
    model.script = lambda asked: (everyone.wait(), say(f"For {asked.task}."))[-1]
    with ThreadPoolExecutor(256) as pool:
        texts = list(pool.map(lambda n: ask(stream=n % 2, headers={"X-Jarvis-Task": str(n)}).text, range(256)))
    assert texts == [f"For {n}." for n in range(256)]
