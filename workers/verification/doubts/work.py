"""One task's words and receipts, as the rules read them."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any
from uuid import UUID

from assistant.memory import words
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
        return cls(call.tool, call.arguments, flat(call.arguments), flat(call.result), call.ok)

    @property
    def subject(self) -> str:
        """What the call is about, whatever its other arguments."""
        return flat(self.arguments.get("path") or self.arguments.get("text") or self.given)

    @property
    def makes_a_row(self) -> bool:
        return self.tool in ("add_todo", "create_reminder")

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
        inputs = [flat(each.summary) for each in upstream]
        return cls(task.role_id, request, flat(task.goal), flat(task.summary), own, inputs, inherited)

    @cached_property
    def told(self) -> str:
        return f"{self.request}\n{self.goal}"

    @cached_property
    def actions(self) -> list[Receipt]:
        return [each for each in self.receipts if each.ok and each.acts]

    @cached_property
    def written(self) -> list[str]:
        """The words that it put into files, to-dos and reminders."""
        fields = ("content", "new", "title", "text")
        return [flat(each.arguments[name]) for each in self.actions for name in fields if name in each.arguments]

    @cached_property
    def sources(self) -> list[str]:
        return [*(each.got for each in self.inherited + self.receipts if each.informs), *self.inputs]


def flat(value: Any) -> str:
    if isinstance(value, dict | list):
        return "\n".join(map(flat, value.values() if isinstance(value, dict) else value))[:LONGEST]
    text = "" if value is None else str(value)[:LONGEST]
    return unicodedata.normalize("NFKC", text.replace("，", ", "))  # or 100，200 would become one number


def share(text: str, within: str) -> float:
    """As `words.share`, for many short texts against the same few long ones, each of which is split only once."""
    own = set(words.terms(text))
    return len(own & _terms(within)) / len(own) if own else 0


@lru_cache(maxsize=16)
def _terms(text: str) -> frozenset[str]:
    return frozenset(words.terms(text))
