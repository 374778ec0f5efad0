"""What one agent sends to its model. The stable parts come first, so that providers can cache them."""

import json
import os
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from assistant.persona import briefing as persona
from assistant.skills import briefing as skills
from jarvis_project import config
from orchestration import queries
from orchestration.actions import agents, mcp
from orchestration.models import Role, Task
from orchestration.rules import permissions
from orchestration.rules.budget import Quote
from orchestration.rules.states import Verification
from orchestration.rules.text import as_text
from tools import gate, registry
from tools.builtin import team as team_tools
from tools.mcp_servers.calling import ServerTool
from tools.mcp_servers.offer import FINDER, Shelf
from tools.schemas import Choices, schema
from workers import context, history, llm, prompts
from workers.doubts.coverage import FILE
from workers.llm.types import Message, Request
from workers.transcript import Transcript

# A model with a small window is a small model. It chooses far better from fewer tools, and after a worked example.
SMALL_WINDOW = 32_000
SMALLEST_WINDOW = 500
BEYOND_A_SMALL_MODEL = team_tools.__name__
AGENTS_SHOWN = 10
GOAL_READ = 2000  # characters, in which a file may be named


class Offer(NamedTuple):
    tools: tuple[str, ...]
    team: Choices  # the roles that a plan may name, each with its tools
    small: bool
    from_servers: tuple[str, ...]  # schemas, as JSON


@lru_cache(maxsize=256)
def _schemas(offer: Offer) -> list[dict[str, Any]]:
    known, team = registry.loaded().tools, dict(offer.team)
    evidence = sorted({tool for tools in team.values() for tool in tools})
    choices: Choices = (("role", tuple(team)), ("expected_evidence", tuple(evidence)))
    shown = {name: schema(known[name], choices if name in permissions.DELEGATING else ()) for name in offer.tools}
    if offer.small and team and "collaborate" in shown:
        # Told that a role lacks a tool, a small model sends the same plan again. So it gets no way to write one.
        tasks = shown["collaborate"]["function"]["parameters"]["properties"]["tasks"]
        tasks["items"] = {"anyOf": [_task_for(role, tools, tasks["items"]) for role, tools in team.items()]}
    return [*shown.values(), *map(json.loads, offer.from_servers)]


def _task_for(role: str, tools: tuple[str, ...], shape: dict[str, Any]) -> dict[str, Any]:
    evidence = {"items": {"enum": list(tools)}} if tools else {"maxItems": 0}
    own = {"role": {"enum": [role]}, "expected_evidence": {"type": "array", **evidence}}
    return shape | {"properties": shape["properties"] | own}


@lru_cache(maxsize=256)
def _tokens(offer: Offer) -> int:
    return llm.estimate_tokens([], _schemas(offer))


def _described(role: Role) -> str:
    line = f"- {role.name}: {role.description}"
    if not role.remote:
        return line
    online = list(queries.online_agents([role.name]).values("name", "description").distinct()[:AGENTS_SHOWN])
    who = f"Online, in their own words: {as_text(online)}" if online else "Nobody is online, so a task would wait."
    return f"{line} It has its own tools, so leave expected_evidence empty. {who}"


def _quote(request: Request, prompt_tokens: int) -> Quote:
    input_price, output_price = llm.prices(request.model, prompt_tokens, fall_back=request.fall_back)
    prices, model = (input_price or 0, output_price or 0), request.model or config.current().model
    return Quote(prompt_tokens, request.max_output_tokens, *prices, input_price is not None, model)


def _just_told(transcript: Transcript) -> bool:
    return transcript.turns[-1].message["role"] == "user"


class Prompt:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.model = task.run.only_model or task.role.model
        self.limits = llm.limits(self.model, fall_back=not task.run.only_model)
        self.window = self.last_size = self.limits.context_window - self.limits.max_output_tokens
        self.small = self.limits.context_window < SMALL_WINDOW
        offered = gate.offered(task)
        self.shelf = Shelf([tool.row for tool in offered if isinstance(tool, ServerTool)], small=self.small)
        self.from_servers = self.shelf.shown(task.expected_evidence, [])
        hidden = {*self.shelf.rows, *[FINDER] * (not self.shelf.is_deep)}
        self.tools = [tool for tool in offered if tool.name not in hidden]
        if self.small:
            self.tools = [tool for tool in self.tools if tool.function.__module__ != BEYOND_A_SMALL_MODEL]
        self.team = self._team() if any(tool.name in permissions.DELEGATING for tool in self.tools) else {}
        self.system = self._system()
        self.history = history.load(task.run) if task.is_root else []

    def _team(self) -> dict[str, list[str] | None]:
        team = queries.abilities(agents.delegable(self.task.agent), self.task.run.user)
        team.pop(permissions.COORDINATOR, None)  # a plan may name one, but a model should not be tempted to
        idle = {name for name, tool in registry.loaded().tools.items() if not tool.offered(self.task.run)}
        named = {name for tools in team.values() for name in tools or () if name.startswith(mcp.PREFIX)}
        idle |= named - self.from_servers.keys()
        return {role: tools and [name for name in tools if name not in idle] for role, tools in team.items()}

    def _system(self) -> Message:
        role = self.task.role
        if chore := self.task.run.chore:
            return {"role": "system", "content": prompts.render(chore)}
        standing = role.name if self.task.is_root or role.name == permissions.VERIFIER else "worker"
        parts = [prompts.render(standing, role=role.name), persona.values() if self.task.is_root else "", role.prompt]
        if self.team:
            roles = [_described(each) for each in queries.roles() if each.name in self.team]
            parts.append(prompts.render("team", roles="\n".join(roles)))
        if self.small and (self.team or not self.task.is_root):
            parts.append(prompts.render(f"{standing}-examples"))
        if any(tool.name == "use_skill" for tool in self.tools):
            parts.append(skills.catalogue(self.task.run, small=self.small))
        parts.append(self.shelf.index())
        return {"role": "system", "content": "\n\n".join(filter(None, parts))}

    def room(self) -> int:
        """The tokens left for the conversation and the transcript."""
        return max(self.window - llm.estimate_tokens([self.system]) - _tokens(self._offer(True)), self.window // 4)

    def _offer(self, can_read_on: bool) -> Offer:
        names = tuple(tool.name for tool in self.tools if can_read_on or tool.name != context.READ_ON)
        team = tuple((role, tuple(tools or ())) for role, tools in self.team.items())
        return Offer(names, team, self.small, tuple(self.from_servers.values()))

    def _owes_a_call(self, transcript: Transcript) -> bool:
        """Would a reply now be rejected for certain, or be a guess?"""
        task, used = self.task, {call.tool for call in transcript.calls if call.ok}
        if used & {"collaborate", "run_agent"}:
            return False
        if task.is_root:
            return task.run.verification_status == Verification.PENDING or self._would_guess(transcript)
        if self.small and "write_file" in task.expected_evidence and _just_told(transcript):
            return True  # told that its file is wrong, a small model only says its summary again
        # Forcing a call turns some providers' reasoning off, so a capable model is first given its chance.
        return (self.small or task.rejections > 0) and not used.issuperset(task.expected_evidence)

    def _would_guess(self, transcript: Transcript) -> bool:
        """Asked about a file, a small model makes up what it says, or asks the user."""
        run = self.task.run
        names = FILE.findall(run.goal[:GOAL_READ]) if self.small and not (run.chore or transcript.calls) else []
        inside = (Path(run.folder, name) for name in names if not name.startswith("/") and ".." not in name)
        return any(map(os.path.isfile, inside))  # Path.is_file fails on a name that is too long

    def _not_yet(self, transcript: Transcript) -> tuple[str, ...]:
        if self.task.is_root:
            return ("ask_user",) if self._would_guess(transcript) else ()
        # A small model's first thought is to give up or to run a command, even when its task expects other tools.
        expected = self.task.expected_evidence
        too_soon = self.small and expected and "run_command" not in expected and _just_told(transcript)
        return ("run_command", "report_failure") if too_soon else ()

    def build(self, transcript: Transcript, *, must_call: bool) -> tuple[Request, Quote]:
        self.from_servers = self.shelf.shown(self.task.expected_evidence, transcript.calls)
        task, limits, room = self.task, self.limits, self.room()
        earlier = history.messages(self.history, room // 2, as_calls=self.small) if self.history else []
        current = context.fit(transcript, room - llm.estimate_tokens(earlier, []))
        messages = [self.system, *context.merged(earlier + current)]
        offer = self._offer(can_read_on=any(context.READ_ON in (said["content"] or "") for said in current))
        headers = {"Run": str(task.run_id), "Role": task.role_id, "Task": quote(task.key, safe="")}
        request = Request(
            self.model,
            messages,
            _schemas(offer),
            limits.max_output_tokens,
            require_tool=must_call or self._owes_a_call(transcript),
            fall_back=not task.run.only_model,
            headers={f"X-Jarvis-{name}": value for name, value in headers.items()},
            not_yet=self._not_yet(transcript),
        )
        self.last_size = llm.estimate_tokens(messages) + _tokens(offer)
        return request, _quote(request, self.last_size + llm.digit_surplus(messages))

    def shrink(self) -> bool:
        """The provider found the last prompt too long. Aim for half of it, unless that leaves too little."""
        self.window = min(self.window, self.last_size) // 2
        return self.window > SMALLEST_WINDOW
