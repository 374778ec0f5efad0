"""A model's reply as the rows that store it."""

from jarvis_project.secrets import redact, seal
from orchestration.actions import steps
from orchestration.actions.spending import Spend
from orchestration.models import Task, ToolCall, Turn
from tools import registry
from workers.llm.types import Call, Reply

MAX_CALLS = 50  # in one turn


def as_rows(task: Task, reply: Reply, must_call: str) -> steps.Reply:
    fault = "" if reply.calls else reply.fault or (must_call and f"A reply is not enough: call {must_call}.")
    turn = Turn(
        task=task,
        position=task.turn_count,
        message=redact(reply.message),
        fault=fault,
        model=reply.model,
        tokens=reply.usage.input_tokens + reply.usage.output_tokens,
        output_tokens=reply.usage.output_tokens,
        cost_usd=reply.usage.cost_usd,
    )
    too_many = f"Only {MAX_CALLS} calls run in one turn, so this one did not."
    calls = [_row(task, turn, position, call) for position, call in enumerate(reply.calls)]
    faults = [call.fault if position < MAX_CALLS else too_many for position, call in enumerate(reply.calls)]
    return steps.Reply(turn, calls, faults, Spend(**vars(reply.usage)))


def _row(task: Task, turn: Turn, position: int, call: Call) -> ToolCall:
    tool = registry.loaded().tools.get(call.name)
    return ToolCall(
        run_id=task.run_id,
        task=task,
        key=f"{turn.position}.{position}",
        turn=turn.position,
        position=position,
        kind=ToolCall.Kind.CONTROL if tool and tool.control else ToolCall.Kind.ACTION,
        tool=redact(call.name[:100]),
        arguments=redact(call.arguments),
        sealed=None if tool and tool.control else seal(call.arguments),
    )
