"""Reading a plan as it was typed. Left to itself, YAML makes `no` false, `007` seven and `1.10` 1.1."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from interfaces.cli.output import Failure, Json
from interfaces.cli.saved import text_of
from texts.confusables import hint

LITERAL = re.compile(r"true|false|-?[0-9.]+")
TAG = "tag:yaml.org,2002:"


def read(file: Path) -> Json:
    source = text_of(file)
    try:
        plan = _from_json(source) if file.suffix.lower() == ".json" else _from_yaml(source)
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"line {mark.line + 1}: {getattr(error, 'problem', '')}" if mark else error
        raise Failure(f"Cannot read {file}: {cause}.{hint(source)} Mend the file and run it again.") from None
    if not isinstance(plan, dict):
        raise Failure(f"{file} is not a plan. It needs a `goal`, and usually a list of `tasks`.{hint(source)}")
    return plan


def _as_typed(text: str) -> Any:
    """A number or a truth value only if that loses nothing. The server reads text as one where it wants one."""
    with suppress(ValueError):
        if LITERAL.fullmatch(text) and json.dumps(value := json.loads(text)) == text:
            return value
    return text


def _once_each(pairs: list[tuple[str, Any]]) -> Json:
    found: Json = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} is given twice")
        found[key] = value
    return found


def _from_json(source: str) -> Any:
    return json.loads(source, parse_float=_as_typed, parse_constant=str, object_pairs_hook=_once_each)


class _Untagged(yaml.SafeLoader):
    def fetch_tag(self) -> None:
        """YAML would drop the mark from `check: ! grep TODO notes`, and turn the check's meaning round."""
        raise yaml.MarkedYAMLError(problem="put quotes around text that starts with !", problem_mark=self.get_mark())


def _from_yaml(source: str) -> Any:
    return _value(yaml.compose(source, _Untagged), in_arguments=False)


def _value(node: yaml.Node | None, in_arguments: bool) -> Any:
    """Only a tool's arguments can be anything but text without the server knowing it."""
    if isinstance(node, yaml.MappingNode):
        return _mapping(node, in_arguments)
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, in_arguments) for item in node.value]
    if node is None or node.tag == f"{TAG}null":
        return None
    return _as_typed(node.value) if in_arguments and node.tag != f"{TAG}str" else node.value


def _mapping(node: yaml.MappingNode, in_arguments: bool) -> Json:
    own: Json = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode) or key.value in own:
            fault = (
                f"the key {key.value!r} is given twice" if isinstance(key, yaml.ScalarNode) else "a key must be text"
            )
            raise yaml.MarkedYAMLError(problem=fault, problem_mark=key.start_mark)
        own[key.value] = _value(value, in_arguments or key.value == "arguments")
    merged = own.pop("<<", [])
    for defaults in merged if isinstance(merged, list) else [merged]:
        if not isinstance(defaults, dict):
            raise yaml.MarkedYAMLError(problem="<< takes a mapping", problem_mark=node.start_mark)
        own = defaults | own
    return own
