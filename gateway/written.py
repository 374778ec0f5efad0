"""Tool calls that a model wrote as text. One runs only if it is the whole reply and fits an offered tool exactly."""

import re
from dataclasses import dataclass, field
from typing import Any

from gateway.arguments import as_text, parse, parse_object

FAULT = (
    "You wrote a tool call as text, so it was not run. "
    "Make a real call to one of the tools you were given, or answer without one."
)
_MARKUP = r"<tool_call>|<tool_use>|<function_calls?>|<function=|<invoke |\[TOOL_CALLS\]|<\|python_tag\|>|<｜tool▁call"
_MARKUP_LINE = re.compile(rf"(?:\A|\n)[ \t]*(?:{_MARKUP})")
_DATA_OPENING = re.compile(r"\{|\[(?:\s|\{|$)|```(?:json|xml|tool\w*)?(?![\w+#-])")
_FENCED = re.compile(r"```(?:json|xml|tool\w*+)?(.*)```", re.S)
_TAGGED = re.compile(r"<tool_call>(.*)</tool_call>", re.S)
_BETWEEN_TAGGED = re.compile(r"</tool_call>\s*<tool_call>")
_NAME_KEYS = ("name", "tool", "tool_name", "function", "action")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "action_input")
_NAMED = re.compile(rf'"(?:{"|".join(_NAME_KEYS)})"\s*:\s*"([^"]+)"')

Offered = dict[str, dict[str, Any]]  # each tool's parameters, by its name


@dataclass(frozen=True)
class Reading:
    prose: str
    calls: list[dict[str, Any]] = field(default_factory=list)  # OpenAI `function`s
    fault: str = ""


def may_open_call(start: str, offered: Offered) -> bool:
    """Whether a reply that starts like this must be read to its end before any of it is shown."""
    return bool(_DATA_OPENING.match(start) or _MARKUP_LINE.match(start)) or _opens_like_code(start, offered)


def markup_at(text: str) -> int | None:
    found = _MARKUP_LINE.search(text)
    return found.start() if found else None


def unfenced(text: str) -> str:
    fenced = _FENCED.fullmatch(text.strip())
    return fenced[1].strip() if fenced else text.strip()


def read(text: str, offered: Offered) -> Reading:
    body = unfenced(text)
    calls = _calls(body)
    if calls and all(_fits(call, offered) for call in calls):
        return Reading("", calls)
    if may_open_call(text, offered) and _is_attempt(body, calls, offered):
        return Reading("", fault=FAULT)
    start = markup_at(text)
    if start and text.count("```", 0, start) % 2 == 0 and text.endswith((">", "}", "]")):
        return Reading(text[:start].rstrip(), fault=FAULT)  # announced, then written out; an example has prose after it
    return Reading(text)


def _calls(body: str) -> list[dict[str, Any]]:
    """The calls, if the body holds nothing else."""
    inside = _TAGGED.fullmatch(body)
    tagged = _BETWEEN_TAGGED.split(inside[1]) if inside else []
    value = [parse(each) for each in tagged] or parse(body.removeprefix("[TOOL_CALLS]").removeprefix("<|python_tag|>"))
    if isinstance(value, dict):
        value = value["tool_calls"] if value.keys() == {"tool_calls"} else [value]
    calls = [_call(each) for each in value] if isinstance(value, list) else []
    return calls if all(calls) else []


def _call(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {}
    fields = {key: inner for key, inner in value.items() if key not in ("id", "type")}
    if fields.keys() == {"function"}:
        return _call(fields["function"])
    names = [fields[key] for key in _NAME_KEYS if isinstance(fields.get(key), str)]
    arguments = [fields[key] for key in _ARGUMENT_KEYS if key in fields]
    if len(names) == len(arguments) == 1 and len(fields) == 2:
        return {"name": names[0], "arguments": as_text(arguments[0])}
    return {}


def _fits(call: dict[str, Any], offered: Offered) -> bool:
    shape, arguments = offered.get(call["name"]), parse_object(call["arguments"])
    if shape is None or arguments is None:
        return False
    return set(shape.get("required", ())) <= arguments.keys() <= shape.get("properties", {}).keys()


def _is_attempt(body: str, calls: list[dict[str, Any]], offered: Offered) -> bool:
    """Whether the model meant to call a tool, and not to answer with JSON or code."""
    if _MARKUP_LINE.match(body) or (_opens_like_code(body, offered) and body.endswith(")")):
        return True
    if calls:
        return any(call["name"] in offered for call in calls) or (bool(offered) and '"arguments"' in body)
    named = _NAMED.search(body) if body.startswith(("{", "[")) else None
    return bool(named and named[1] in offered and any(f'"{key}"' in body for key in _ARGUMENT_KEYS))


def _opens_like_code(text: str, offered: Offered) -> bool:
    name, bracket, _ = text.partition("(")
    return bool(bracket) and name in offered
