"""Tool use on models with no native tool calls."""

import json

import jsonschema
import pytest
from pydantic import BaseModel

import gateway
from gateway import json_mode, local
from tests.support import model_calls
from tests.support.model_calls import HELLO, after, ask, both_ways, made
from tests.support.scripted import ScriptedModel, call, chunk, in_turn, refuse, say, together

model, pauses = model_calls.model, model_calls.pauses

ADD = json.dumps({"action": "add_todo", "arguments": {"title": "Milk"}})


@pytest.fixture
def small(configure, monkeypatch):
    with ScriptedModel(lambda _: say(ADD)) as server:
        configure(model="local")
        monkeypatch.setattr(local, "endpoint", lambda: (server.url, "local-key"))
        yield server


def reply_action(text):
    return json.dumps({"action": "reply", "text": text})


@both_ways
def test_the_local_model_acts_in_json_and_the_reply_looks_native(small, stream):
    reply = ask(stream=stream)
    assert (made(reply), reply.text, reply.usage.cost_usd) == ([("add_todo", {"title": "Milk"})], "", 0)
    assert reply.message["tool_calls"][0]["function"] == {"name": "add_todo", "arguments": '{"title": "Milk"}'}
    sent = small.asks[0]
    assert "tools" not in sent.body and sent.body["temperature"] == 0
    assert "- add_todo(title: string): Does add_todo." in sent.messages[0]["content"]


def test_reply_text_streams_with_its_escapes_decoded(small):
    text = 'One "two"\nthree \\ 世界 😀 four'
    small.script = lambda _: [*map(chunk, reply_action(text)), chunk(finish="stop")]
    pieces = []
    assert ask(on_text=lambda _, piece: pieces.append(piece)).text == "".join(pieces) == text
    assert len(pieces) > 3


@both_ways
@pytest.mark.parametrize("text", ["Hi.", '{"text": "Hi.", "action": "reply"}', f"```json\n{reply_action('Hi.')}\n```"])
def test_an_unconstrained_answer_is_still_an_answer(small, stream, text):
    small.script = lambda _: say(text)
    assert ask(stream=stream).message == {"role": "assistant", "content": "Hi."}


@both_ways
@pytest.mark.parametrize("answer", [say(ADD[:-1]), say(f"Now {ADD}"), say(ADD[:30], finish="length")])
def test_a_broken_action_is_neither_run_nor_shown(small, stream, answer):
    small.script = lambda _: answer
    reply = ask(stream=stream)
    assert reply.fault and not reply.calls and not reply.text


def test_native_history_becomes_alternating_turns(model, configure):
    model.script = in_turn(together(call("add_todo", title="Milk"), call("list_todos")), say(reply_action("Hi.")))
    history = [*after(ask()), {"role": "system", "content": "Hurry."}]
    configure('[models."openai/scripted"]\ntool_calls = "json"')
    ask(history)
    sent = model.asks[-1].messages
    assert [message["role"] for message in sent] == ["system", "user", "assistant", "user", "assistant", "user"]
    assert (sent[2]["content"], sent[5]["content"]) == (ADD, "Result of list_todos:\nDone.\n\nHurry.")


def test_with_no_tools_the_model_just_talks(small):
    small.script = lambda _: say("Hi.")
    assert ask(tools=[]).text == "Hi."
    assert small.asks[0].messages == HELLO and "response_format" not in small.asks[0].body


class Step(BaseModel):
    goal: str
    steps: list["Step"] = []


class Plan(BaseModel):
    tasks: list[Step]


@pytest.mark.parametrize("require_tool", [False, True])
def test_the_schema_allows_exactly_the_offered_actions(require_tool):
    plan = {"type": "function", "function": {"name": "plan", "parameters": Plan.model_json_schema()}}
    request = gateway.Request("", HELLO, [plan], 100, require_tool)
    allows = jsonschema.Draft202012Validator(json_mode.schema(request)).is_valid
    assert allows({"action": "plan", "arguments": {"tasks": [{"goal": "Go"}]}})
    assert not allows({"action": "plan", "arguments": {"tasks": [{}]}})
    assert not allows(json.loads(ADD))
    assert allows(json.loads(reply_action("Hi."))) != require_tool
    assert "plan(tasks: [{goal: string, steps?: [object]}])" in json_mode.instructions(request)


@pytest.mark.parametrize(
    "refusal",
    [
        refuse(400, "gemma does not support tools"),
        refuse(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        refuse(404, "No endpoints found that support tool use."),
        refuse(500, "tools param requires --jinja flag"),
    ],
)
def test_a_provider_that_refuses_tools_and_formats_still_works(model, refusal):
    def script(asked):
        if asked.tools:
            return refusal
        return refuse(400, "response_format is unavailable") if "response_format" in asked.body else say(ADD)

    model.script = script
    assert made(ask()) == made(ask()) == [("add_todo", {"title": "Milk"})]
    formats = [asked.body.get("response_format", {}).get("type") for asked in model.asks]
    assert formats == [None, "json_schema", "json_object", None, None]


def test_native_mode_does_not_switch(model, configure):
    configure('[models."openai/scripted"]\ntool_calls = "native"')
    model.script = lambda _: refuse(400, "gemma does not support tools")
    with pytest.raises(gateway.ModelError, match="does not support tools"):
        ask()
    assert len(model.asks) == 1
