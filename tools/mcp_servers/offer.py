"""Which of the servers' tools a model is shown. A few are all shown; of many, only those that it has looked up."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from orchestration.models import Tool, ToolCall
from texts.display import clip, fair_share

FINDER = "find_tools"
ALL_AT_ONCE, LOOKED_UP, INDEX = 12_000, 24_000, 2000  # characters; a small model gets a quarter of each
# Providers refuse a whole request over one of these at the top of a schema, or over an argument's odd name.
_NOT_AT_THE_TOP = ("anyOf", "oneOf", "allOf", "enum", "not")
_PLAIN_NAME = re.compile(r"[\w.-]{1,64}", re.ASCII)


class ServerTools:
    def __init__(self, rows: Iterable[Tool], *, small: bool) -> None:
        self.rows, self.share = {row.name: row for row in rows}, 4 if small else 1
        room = ALL_AT_ONCE // self.share
        self.whole = _within(self.rows.values(), room)
        self.is_deep = len(self.whole) < len(self.rows) or sum(map(len, self.whole.values())) > room

    def shown(self, required: Sequence[str], calls: Sequence[ToolCall]) -> dict[str, str]:
        """Names and schemas, in a stable order. The latest that the agent called or found come before the rest."""
        if not self.is_deep:
            return self.whole
        wanted = list(required)
        for call in reversed(calls):
            found = call.result if call.tool == FINDER and isinstance(call.result, list) else []
            wanted += [call.tool, *(each["name"] for each in found)]
        rows = (self.rows[name] for name in dict.fromkeys(wanted) if name in self.rows)
        return dict(sorted(_within(rows, LOOKED_UP // self.share).items()))

    def index(self) -> str:
        """What there is to look up."""
        if not self.is_deep:
            return ""
        names = defaultdict(list)
        for row in self.rows.values():
            names[row.server_id].append(row.own_name)
        lines = [f"- {server} ({len(own)}): {', '.join(own)}" for server, own in names.items()]
        cap = max(fair_share([len(line) for line in lines], INDEX // self.share), 30)
        listing = "\n".join(line if len(line) <= cap else f"{line[:cap]}…" for line in lines)
        return f"These servers have more tools. To use one, first look it up with {FINDER}.\n{listing}"


def _within(rows: Iterable[Tool], room: int) -> dict[str, str]:
    """The first, and as many after it as fit."""
    schemas: dict[str, str] = {}
    for row in rows:
        text = json.dumps(_schema(row), ensure_ascii=False)
        room -= len(text)
        if room < 0 and schemas:
            break
        schemas[row.name] = text
    return schemas


def _schema(row: Tool) -> dict[str, Any]:
    """What a provider would refuse is said in the description. The gate checks the call against the whole schema."""
    whole = row.parameters
    plain = {name: each for name, each in whole["properties"].items() if _PLAIN_NAME.fullmatch(name)}
    aside = {key: whole[key] for key in _NOT_AT_THE_TOP if key in whole}
    parameters = {key: value for key, value in whole.items() if key not in aside}
    odd = {name: each for name, each in whole["properties"].items() if name not in plain}
    if odd:
        aside |= {"properties": odd, "required": parameters.pop("required", [])}
        parameters.pop("additionalProperties", None)
    description = row.description or clip(row.own_name, 200)
    if aside:
        description += f" Its arguments also follow: {json.dumps(aside, ensure_ascii=False)}"
    parameters = _with_items(parameters | {"type": "object", "properties": plain})
    return {"type": "function", "function": {"name": row.name, "description": description, "parameters": parameters}}


def _with_items(node: Any) -> Any:
    """OpenAI refuses an array that does not say what it holds."""
    if isinstance(node, list):
        return [_with_items(each) for each in node]
    if not isinstance(node, dict):
        return node
    return ({"items": {}} if node.get("type") == "array" else {}) | {key: _with_items(v) for key, v in node.items()}
