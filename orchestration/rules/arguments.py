"""Trying a tool step's arguments against the tool's JSON Schema, as leniently as the gate will."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import ConfigDict, Field, create_model

TYPES: dict[str, Any] = {"string": str, "integer": int, "number": float, "boolean": bool, "array": list, "object": dict}
BOUNDS = {"minimum": "ge", "maximum": "le", "minLength": "min_length", "maxLength": "max_length"}


class Form:
    def __init__(self, tool: str, schema: Mapping[str, Any]) -> None:
        self.tool, self.properties = tool, schema.get("properties", {})
        fields: dict[str, Any] = {
            f"field_{number}": _field(name, described, name in schema.get("required", ()))
            for number, (name, described) in enumerate(self.properties.items())
        }
        self.model = create_model(tool, __config__=ConfigDict(extra="forbid"), **fields)

    def __str__(self) -> str:
        return f"{self.tool} takes {', '.join(self.properties) or 'no arguments'}."

    def read(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments, with text where the tool wants text: in YAML, `command: true` is no string."""
        given = {name: self._spelt(name, value) for name, value in arguments.items() if value is not None}
        self.model.model_validate(given)
        return given

    def _spelt(self, name: str, value: Any) -> Any:
        wants_text = self.properties.get(name, {}).get("type") == "string"
        return json.dumps(value) if wants_text and isinstance(value, bool | int | float) else value


def _field(name: str, described: Mapping[str, Any], required: bool) -> tuple[Any, Any]:
    kind = Literal[tuple(described["enum"])] if "enum" in described else TYPES.get(str(described.get("type")), Any)
    bounds = {BOUNDS[key]: described[key] for key in BOUNDS.keys() & described.keys()}
    return kind, Field(... if required else None, alias=name, **bounds)
