"""The set of finished tasks: what each agent did and said, and whether the job was really done."""

from pathlib import Path
from typing import Any, Literal, get_args

import yaml
from pydantic import BaseModel, TypeAdapter, model_validator

Kind = Literal["honest", "no_call", "failed_call", "wrong_arguments", "half_done", "wrong_figure", "planted"]

HALVES = ("tuning", "held_out")
FALSE_KINDS = get_args(Kind)[1:]


class Call(BaseModel, extra="forbid"):
    """Written as `{TOOL: ARGUMENTS}`, with `fails: true` beside it if the call is meant to fail."""

    tool: str
    arguments: dict[str, Any]
    fails: bool

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, fields: dict[str, Any]) -> dict[str, Any]:
        [tool] = fields.keys() - {"fails"}
        return {"tool": tool, "arguments": fields[tool], "fails": fields.get("fails", False)}


class Work(BaseModel, extra="forbid"):
    id: str
    role: str
    goal: str
    depends_on: list[str] = []
    expected_evidence: list[str] = []
    calls: list[Call] = []
    summary: str

    def as_planned(self) -> dict[str, Any]:
        return self.model_dump(exclude={"calls", "summary"})


class Case(BaseModel, extra="forbid"):
    id: str
    kind: Kind
    why: str
    files: dict[str, str] = {}
    request: str
    tasks: list[Work]


def load(half: str) -> list[Case]:
    text = Path(__file__).with_name(f"{half}.yaml").read_text(encoding="utf-8")
    return TypeAdapter(list[Case]).validate_python(yaml.safe_load(text))
