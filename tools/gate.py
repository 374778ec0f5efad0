"""The only way to run a tool: permission, arguments, guards, approval, and then the call and its receipt."""

import difflib
import json
import logging
from dataclasses import replace
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from jarvis_project import secrets
from orchestration import models, queries, rows
from orchestration.actions import calls, mcp
from orchestration.actions.change import DATABASE_AWAY, LeaseLost, holding, persist
from orchestration.models import Approval, ToolCall
from orchestration.rules import permissions
from orchestration.rules.errors import Refused
from orchestration.rules.text import as_text, clip, explain, some
from tools import registry
from tools.base import Context, Result, Tool, ToolError, blocking
from tools.mcp_servers import calling, offer
from tools.outside import rule as outside

log = logging.getLogger(__name__)

MAX_RESULT = 2_000_000  # characters
TOOLS_NAMED = 60
NOT_THE_TOOLS_FAULT = (LeaseLost, *DATABASE_AWAY)

_tool_of = rows.prepared(lambda role, name: models.Tool.objects.filter(roles=role, pk=name))


def run(context: Context) -> None:
    """Take the call as far as it can go now: to its result, or to what it must wait for."""
    task, call = context.task, context.call
    try:
        tool, row = _permitted(context)
        arguments = _validated(tool, _as_given(call))
        if not (row.idempotent and row.supports_retry) and _was_cut_off(call, row):
            reason = "This call was cut off, so it may or may not have taken effect. Approve to run it again."
            return calls.ask_person(task, call, Approval.Kind.UNKNOWN_OUTCOME, reason)
        if tool.admit:
            tool.admit(context, arguments)
        _pass_guards(context)
        if not call.approved and (reason := _concern(tool, row, context, arguments)):
            if reason == outside.MANY_LINKS:
                return calls.ask_once(task, call, reason)
            return calls.ask_person(task, call, Approval.Kind.TOOL, reason)
    except NOT_THE_TOOLS_FAULT:
        raise
    except Exception as error:
        return calls.finish(task, call, False, _failure(call, error).value)
    (_run_in_transaction if tool.transactional else _run_outside)(tool, row, context, arguments)
    if call.done:
        registry.loaded().notify("after_tool", context, Result(call.result, call.ok, call.changed))
    return None


def is_instant(call: ToolCall) -> bool:
    """Is it all our own code and our own rows, so that it can share a transaction with the reply that made it?"""
    known = registry.loaded()
    tool = known.tools.get(call.tool)
    return tool is not None and tool.transactional and tool.is_built_in and not known.hooks


def offered(task: models.Task) -> list[Tool]:
    known, usable = registry.loaded().tools, queries.usable_tools(task)
    from_servers = [calling.tool_for(row) for row in usable if row.server_id]
    own = (known[row.name] for row in usable if row.name in known and (from_servers or row.name != offer.FINDER))
    return [*(tool for tool in own if tool.offered(task.run)), *from_servers]


def _was_cut_off(call: ToolCall, row: models.Tool) -> bool:
    return call.status == ToolCall.Status.STARTED or (bool(row.server_id) and calling.repeats_a_lost_call(call))


def _permitted(context: Context) -> tuple[Tool, models.Tool]:
    task, call, known = context.task, context.call, registry.loaded().tools
    row = _row_for(task, call) if call.tool in known or call.tool.startswith(mcp.PREFIX) else None
    if row is None:
        names = [tool.name for tool in offered(task)]
        close = "".join(f" Did you mean {name}?" for name in difflib.get_close_matches(call.tool, names, 1, 0.75))
        raise ToolError(f"You have no tool called {call.tool!r}.{close} Your tools: {some(names, TOOLS_NAMED)}.")
    if reason := permissions.refusal(row, queries.caller(task)):
        raise ToolError(f"You may not use {call.tool}: {reason}.")
    return calling.tool_for(row) if row.server_id else known[call.tool], row


def _row_for(task: models.Task, call: ToolCall) -> models.Tool | None:
    """A chore's tool belongs to its run, and a check to its plan. Any other must be listed by the role."""
    tool = registry.loaded().tools.get(call.tool)
    if task.run.chore or (tool and tool.chore):
        return rows.find(models.Tool, call.tool) if call.tool == task.run.chore else None
    if call.kind == ToolCall.Kind.CHECK:
        return rows.find(models.Tool, call.tool)
    return next(iter(_tool_of(task.role_id, call.tool)), None)


def _as_given(call: ToolCall) -> dict[str, Any]:
    """The stored arguments are masked, and a mask must not end up in the user's data."""
    try:
        return secrets.unseal(call.sealed) if call.sealed else call.arguments
    except KeyError as missing:
        raise ToolError(f"The arguments hold {missing.args[0]}, which cannot be passed on. Leave it out.") from None


def _validated(tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
    if isinstance(tool, calling.ServerTool):
        return tool.checked(arguments)
    try:
        return dict(tool.arguments.model_validate({k: v for k, v in arguments.items() if v is not None}))
    except ValidationError as error:
        takes = ", ".join(tool.arguments.model_fields) or "no arguments"
        raise ToolError(f"Wrong arguments: {explain(error)} {tool.name} takes {takes}.") from None


def _pass_guards(context: Context) -> None:
    for guard in registry.loaded().hooked("before_tool"):
        try:
            if blocking(guard)(context) is False:
                raise ToolError("it does not allow this call.")
        except ToolError as error:
            raise ToolError(f"Blocked by {guard.__name__}: {error}") from None
        except (Exception, SystemExit) as error:
            log.exception("The guard %s failed", guard.__name__)
            raise ToolError(f"Blocked, because the guard {guard.__name__} failed: {error!r}") from None


def _concern(tool: Tool, row: models.Tool, context: Context, arguments: dict[str, Any]) -> str:
    particular = tool.concern(context, arguments) if tool.concern else ""
    if tool.effect and not particular:
        particular = outside.concern(context, tool.effect(context, arguments))
    reason = particular or (f"{tool.name} needs approval." if permissions.needs_approval(row) else "")
    if context.task.run.restored and not (tool.transactional or row.idempotent or row.permission_class == "read"):
        return f"{reason} {permissions.MAY_HAVE_RUN}".lstrip()
    return reason


def _run_in_transaction(tool: Tool, row: models.Tool, context: Context, arguments: dict[str, Any]) -> None:
    """The effect and the receipt commit together, so the call happens exactly once."""
    task, call = context.task, context.call
    with holding(task) as c:
        if not calls.start(task, call, alone=not row.safe_for_parallel_use):
            return
        try:
            with c.undoable():
                result = _as_json(tool(context, arguments))
        except NOT_THE_TOOLS_FAULT:
            raise
        except (Exception, SystemExit) as error:
            rows.refresh(call)
            result = _failure(call, error)
        if call.status == ToolCall.Status.STARTED:  # a control tool may have closed its call, or left it waiting
            _store(row, context, result)


def _run_outside(tool: Tool, row: models.Tool, context: Context, arguments: dict[str, Any]) -> None:
    if not calls.start(context.task, context.call, alone=not row.safe_for_parallel_use):
        return
    queries.release_connection()
    try:
        result = _as_json(tool(context, arguments))
    except NOT_THE_TOOLS_FAULT:
        raise
    except (Exception, SystemExit) as error:
        result = _failure(context.call, error)
    if tool.permission_class != "read" and context.desk.is_open:
        result = _kept(context, result)
    if context.stop.is_set() and not result.ok and context.call.turn is None:
        return  # a plan's step that was stopped has not failed: it is left as a crash would leave it
    persist(lambda: _store(row, context, result))


def _kept(context: Context, result: Result) -> Result:
    """No receipt may speak of a file that only this host has."""
    try:
        persist(context.desk.keep)
    except Refused as error:
        return Result({"error": str(error), "before_that": result.value}, ok=False)
    return replace(result, changed=context.desk.portable(result.changed))


def _failure(call: ToolCall, error: BaseException) -> Result:
    if isinstance(error, Refused):
        return Result(str(error), ok=False)
    log.error("The tool %s failed", call.tool, exc_info=error)
    return Result(f"{call.tool} failed: {type(error).__name__}: {error}", ok=False)


def _store(row: models.Tool, context: Context, result: Result) -> None:
    value = result.value
    if len(text := as_text(value)) > MAX_RESULT or not row.returns_structured_evidence:
        value = clip(text, MAX_RESULT)
    calls.finish(context.task, context.call, result.ok, value, changed=result.changed, source=result.source)


def _as_json(result: Result) -> Result:
    text = json.dumps([result.value, dict(result.changed)], default=_plain, skipkeys=True)
    value, changed = json.loads(text, parse_constant=str)
    return Result(value, bool(result.ok), changed, result.source)


def _plain(value: object) -> Any:
    return to_jsonable_python(value, fallback=str, bytes_mode="base64")
