"""One task's words and receipts, as the rules read them."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from orchestration.models import Task, ToolCall

LONGEST = 50_000  # characters of each text that are looked at
LOOKUPS = re.compile(r"(?:read|list|search|fetch|find|get)_|web_search|recall")


@dataclass(frozen=True)
class Receipt:
    tool: str
    arguments: dict[str, Any]
    given: str  # the arguments' values
    got: str
    ok: bool

    @classmethod
    def of(cls, call: ToolCall) -> "Receipt":
        return cls(call.tool, call.arguments, _flat(call.arguments), _flat(call.result), call.ok)

    @property
    def acts(self) -> bool:
        return not LOOKUPS.match(self.tool)

    @property
    def informs(self) -> bool:
        """Its result comes from the world, and is no mere echo of its arguments."""
        return self.ok and not (self.tool.endswith(("_file", "_todo", "_reminder")) and self.acts)


@dataclass(frozen=True)
class Work:
    role: str
    request: str
    goal: str
    summary: str
    receipts: list[Receipt]
    inputs: list[str]  # the results of the tasks that it depends on
    inherited: list[Receipt]  # and their receipts

    @classmethod
    def of(cls, request: str, task: Task, receipts: dict[UUID, list[ToolCall]], upstream: list[Task]) -> "Work":
        own = [Receipt.of(call) for call in receipts[task.id] if call.kind == call.Kind.ACTION]
        inherited = [Receipt.of(call) for each in upstream for call in receipts[each.id]]
        inputs = [_flat(each.summary) for each in upstream]
        return cls(task.role_id, _flat(request), _flat(task.goal), _flat(task.summary), own, inputs, inherited)

    @property
    def told(self) -> str:
        return f"{self.request}\n{self.goal}"

    @property
    def actions(self) -> list[Receipt]:
        return [each for each in self.receipts if each.ok and each.acts]

    @property
    def sources(self) -> list[str]:
        return [*(each.got for each in self.inherited + self.receipts if each.informs), *self.inputs]


def _flat(value: Any) -> str:
    if isinstance(value, dict | list):
        return "\n".join(map(_flat, value.values() if isinstance(value, dict) else value))[:LONGEST]
    text = "" if value is None else str(value)[:LONGEST]
    return unicodedata.normalize("NFKC", text.replace("，", ", "))  # or 100，200 would become one number
