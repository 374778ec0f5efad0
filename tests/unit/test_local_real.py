"""The default model, which `jarvis setup --local` must have installed."""

import json

import openai
import pytest

from gateway.local import endpoint
from processes import registry

pytestmark = pytest.mark.real_model


@pytest.fixture
def ask(configure):
    configure()
    base, key = endpoint()

    def ask(question, **options):
        messages = [{"role": "system", "content": "You are Jarvis. Be brief."}, {"role": "user", "content": question}]
        create = openai.OpenAI(base_url=base, api_key=key).chat.completions.create
        return create(model="local", messages=messages, temperature=0, max_tokens=60, **options).choices[0].message

    yield ask
    registry.running()["model"].terminate()


def test_it_follows_the_system_prompt_and_answers_in_english_and_chinese(ask):
    assert "Jarvis" in ask("What is your name?").content
    assert "Canberra" in ask("What is the capital of Australia?").content
    assert "北京" in ask("中国的首都是哪里？").content


def test_it_fills_in_a_schema_and_calls_a_tool(ask):
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    shape = {"type": "json_schema", "json_schema": {"name": "place", "schema": schema}}
    assert (
        json.loads(ask("Which city has the Louvre? Reply in JSON.", response_format=shape).content)["city"] == "Paris"
    )
    tool = {"type": "function", "function": {"name": "weather", "description": "Get the weather", "parameters": schema}}
    assert json.loads(ask("Weather in Oslo?", tools=[tool]).tool_calls[0].function.arguments) == {"city": "Oslo"}
