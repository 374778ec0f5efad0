"""`python -m gateway.probe`: tries a model with one small tool call, for `jarvis setup` and `jarvis doctor`.

Reads `{"model", "api_base", "api_key"}` from standard input, or `{}` for the configured model.
Prints one line: `{"ok": bool, "message": str}`.
"""

import asyncio
import json
import logging
import sys

from pydantic import ValidationError

from gateway import ModelError, Reply, Request, Stopped, exchange, models
from gateway.visible import THINK_END
from jarvis_project import config
from processes import event_loop

PATIENCE_SECONDS = 90
REPORT_READY = {
    "name": "report_ready",
    "description": "Report that you are ready.",
    "parameters": {"type": "object", "properties": {"ready": {"type": "boolean"}}, "required": ["ready"]},
}
REQUEST = Request(
    model="",
    messages=[{"role": "user", "content": "Call report_ready with ready set to true."}],
    tools=[{"type": "function", "function": REPORT_READY}],
    max_output_tokens=1024,  # room for a model that reasons first
    require_tool=True,
    headers={"X-Jarvis-Run": "probe", "X-Jarvis-Role": "coordinator", "X-Jarvis-Task": "root"},
)


def probe(choice: dict[str, str]) -> tuple[bool, str]:
    try:
        model = _chosen(choice)
        reply = event_loop.run(_ask(model))
    except ValidationError as error:
        fault = error.errors()[0]
        return False, f"{fault['loc'][0]}: {fault['msg'].removeprefix('Value error, ')}."
    except Stopped:
        return False, f"{model.name} did not answer within {PATIENCE_SECONDS} seconds. Check its address."
    except (ModelError, config.ConfigError) as error:
        return False, str(error)
    if THINK_END in reply.text:  # nothing in the request invites the tag, so here it does end reasoning
        advice = f'To hide it, set think_tags = "closing" under [models."{model.name}"].'
        return True, f"{model.name} answered, but its reasoning is mixed with its answer. {advice}"
    if any(call.name == REPORT_READY["name"] and not call.fault for call in reply.calls):
        return True, f"{model.name} answered and called a tool."
    advice = f'If tasks fail, set tool_calls = "json" under [models."{model.name}"] or choose another model.'
    return True, f"{model.name} answered, but did not call the tool it was given. {advice}"


async def _ask(model: models.Model) -> Reply:
    async with asyncio.timeout(None if model.is_local else PATIENCE_SECONDS):  # that one may have to be downloaded
        return await exchange.Exchange(REQUEST).run([model])


def _chosen(choice: dict[str, str]) -> models.Model:
    if not choice.get("model"):
        return models.chain("")[0]
    settings = config.ModelSettings(api_base=choice.get("api_base") or "", api_key=choice.get("api_key") or "")
    return models.build(choice["model"], settings)


if __name__ == "__main__":
    logging.disable()  # the message says all there is, and a library's log might quote the key
    ok, message = probe(json.load(sys.stdin))
    print(json.dumps({"ok": ok, "message": message}))
