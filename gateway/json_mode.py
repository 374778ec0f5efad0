"""Tool use for models with no native tool calls: each turn is one JSON action, held to a schema.

{"action": "add_todo", "arguments": {"title": "Buy milk"}}
{"action": "reply", "text": "Added."}
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from gateway.arguments import parse_object
from gateway.types import Message, Request
from gateway.written import unfenced

REPLY = "reply"
HOW_TO_CALL = 'To use a tool: {"action": "TOOL", "arguments": {...}}. You will then be given its result.'
HOW_TO_REPLY = 'To answer, when no tool is needed or the work is done: {"action": "reply", "text": "..."}'
NOT_AN_ACTION = "Your reply was not one valid JSON action, so nothing was done. Send it again as valid JSON."


def instructions(request: Request) -> str:
    tools = "\n".join(_signature(tool["function"]) for tool in request.tools)
    return f"Tools:\n{tools}\n\nRespond with exactly one JSON object.\n{HOW_TO_CALL}\n{HOW_TO_REPLY}"


def _signature(function: dict[str, Any]) -> str:
    parameters = function.get("parameters") or {}
    fields = _fields(parameters, parameters.get("$defs", {}))
    notes = [
        f" {name}: {field['description']}"
        for name, field in parameters.get("properties", {}).items()
        if field.get("description")
    ]
    return " ".join(f"- {function['name']}({fields}): {function.get('description', '')}{''.join(notes)}".split())


def _fields(shape: dict[str, Any], definitions: dict[str, Any]) -> str:
    return ", ".join(
        f"{name}{'' if name in shape.get('required', ()) else '?'}: {_type(field, definitions)}"
        for name, field in shape.get("properties", {}).items()
    )


def _type(shape: Any, definitions: dict[str, Any]) -> str:
    if not isinstance(shape, dict):
        return "any"
    reference = shape.get("$ref")
    if reference:
        rest = dict(definitions)  # taking the definition out ends a recursive one
        return _type(rest.pop(reference.rpartition("/")[2], {"type": "object"}), rest)
    if "enum" in shape:
        return "|".join(map(_dump, shape["enum"]))
    options = shape.get("anyOf") or shape.get("oneOf")
    if options:
        return "|".join(_type(option, definitions) for option in options if option != {"type": "null"})
    if "items" in shape:
        return f"[{_type(shape['items'], definitions)}]"
    if shape.get("properties"):
        return f"{{{_fields(shape, definitions)}}}"
    kind = shape.get("type", "any")
    return kind if isinstance(kind, str) else "|".join(kind)


def schema(request: Request) -> dict[str, Any]:
    choices = [] if request.require_tool else [_choice(REPLY, "text", {"type": "string"})]
    definitions: dict[str, Any] = {}
    for tool in request.tools:
        name = tool["function"]["name"]
        if name in request.not_yet:
            continue
        # References resolve from the root, where two tools' definitions may share a name.
        text = json.dumps(tool["function"].get("parameters") or {"type": "object"})
        parameters = json.loads(text.replace('"#/$defs/', f'"#/$defs/{name}_'))
        definitions |= {f"{name}_{key}": shape for key, shape in parameters.pop("$defs", {}).items()}
        choices.append(_choice(name, "arguments", parameters))
    return {"anyOf": choices} | ({"$defs": definitions} if definitions else {})


def _choice(action: str, key: str, shape: dict[str, Any]) -> dict[str, Any]:
    properties = {"action": {"const": action}, key: shape}
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def messages(request: Request) -> list[Message]:
    """The conversation as one system message and then alternating turns, which every chat template accepts."""
    merged: list[Message] = []
    for role, text in _turns(request):
        if merged and merged[-1]["role"] == role:
            merged[-1]["content"] += f"\n\n{text}"
        else:
            merged.append({"role": role, "content": text})
    return merged


def _turns(request: Request) -> Iterator[tuple[str, str]]:
    history = list(request.messages)
    while history and history[0]["role"] == "system":
        yield "system", history.pop(0)["content"]
    if request.tools:
        yield "system", instructions(request)
    calls: dict[str, dict[str, Any]] = {}
    for message in history:
        text = message.get("content") or ""
        if message.get("tool_calls"):
            calls = {call["id"]: call["function"] for call in message["tool_calls"]}
        elif message["role"] == "tool" and (call := calls.get(message["tool_call_id"])):
            yield from _call_and_result(call, text, as_json=bool(request.tools))
        elif message["role"] == "assistant":
            yield "assistant", _dump({"action": REPLY, "text": text}) if request.tools else text
        else:
            yield "user", text


def _call_and_result(call: dict[str, Any], result: str, *, as_json: bool) -> Iterator[tuple[str, str]]:
    if as_json:
        yield "assistant", _dump({"action": call["name"], "arguments": parse_object(call["arguments"]) or {}})
        yield "user", f"Result of {call['name']}:\n{result}"
    else:  # with no tools on offer, a call in the model's own voice would invite another
        yield "user", f"You used {call['name']} with {call['arguments']}. Its result:\n{result}"


def _dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


_REPLY_OPENING = re.compile(r'\s*(?:```(?:json)?\s*)?\{\s*"action"\s*:\s*"reply"\s*,\s*"text"\s*:\s*"')
_ACTION_OPENING = re.compile(r'\{\s*"action"\s*:')
_WHOLE_CHARACTERS = re.compile(
    r'(?:[^"\\]+|\\["\\/bfnrt]|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|\\u(?![dD][89abAB])[0-9a-fA-F]{4})*'
)


class ActionReader:
    """Reads one action as it arrives, giving out a reply's text as soon as it is known to be one."""

    def __init__(self) -> None:
        self.call: dict[str, Any] | None = None  # an OpenAI `function`: its name and arguments
        self.fault = ""
        self._source = ""
        self._read_to = 0  # within a reply's text; 0 until one opens

    def feed(self, piece: str) -> str:
        self._source += piece
        if not self._read_to and (opening := _REPLY_OPENING.match(self._source)):
            self._read_to = opening.end()
        if not self._read_to or not (found := _WHOLE_CHARACTERS.match(self._source, self._read_to)):
            return ""
        self._read_to = found.end()
        return json.loads(f'"{found[0]}"', strict=False)

    def finish(self) -> str:
        """Whatever text is left. A model that no schema held may have answered in plain prose, and that counts."""
        source = unfenced(self._source)
        action = parse_object(source) or {}
        name = action.get("action")
        if name == REPLY and isinstance(action.get("text"), str):
            return "" if self._read_to else action["text"]
        if isinstance(name, str) and name != REPLY and action.keys() <= {"action", "arguments"}:
            self.call = {"name": name, "arguments": action.get("arguments")}
        elif name or _ACTION_OPENING.search(source):
            self.fault = NOT_AN_ACTION
        else:
            return self._source
        return ""
