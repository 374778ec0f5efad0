"""The time that a call to an MCP server takes: `python -m benchmarks.mcp_calls`.

It is from the call's start to its receipt, in the running service, with `list_files` beside it for scale.
"""

import json
import statistics
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

import psutil

from tests.support import mcp_server
from tests.support.service import Service

COLD, WARM, MANY = 5, 30, 100
TOKEN = "for-the-benchmark"


def milliseconds(service: Service, tool: str, **arguments: Any) -> float:
    run = service.run(tasks=[{"id": "a", "tool": tool, "arguments": arguments}])
    if run["status"] != "completed":
        raise SystemExit(f"{tool} failed: {run['error']}")
    at = {event["type"]: datetime.fromisoformat(event["at"]) for event in service.rows(f"/api/runs/{run['id']}/events")}
    return (at["agent.tool.result"] - at["agent.tool.start"]).total_seconds() * 1000


def measure(service: Service) -> None:
    def show(what: str, tools: list[str], **arguments: Any) -> None:
        times = [milliseconds(service, tool, **arguments) for tool in tools]
        print(f"{what}: median {statistics.median(times):.0f} ms, least {min(times):.0f} ms", flush=True)

    worker = psutil.Process(*service.pids("worker"))
    show("Built in", ["list_files"] * WARM)
    before, clocks = worker.memory_info().rss, [f"mcp__time{number}__get_current_time" for number in range(COLD + 1)]
    show("The worker's first", clocks[:1], timezone="UTC")
    print(f"The SDK adds {(worker.memory_info().rss - before) / 2**20:.0f} MiB to the worker")
    show("Cold", clocks[1:], timezone="UTC")
    show("Warm", clocks[:1] * WARM, timezone="UTC")
    show("Warm, over HTTP", ["mcp__far__count"] * WARM)
    show(f"Warm, of {MANY} tools", ["mcp__big__tool_0"] * WARM)


def main() -> None:
    with mcp_server.OverHttp(TOKEN) as far, Service() as service:
        tools = [mcp_server.described(f"tool_{number}", "Does little. " * 30) for number in range(MANY)]
        listed = service.folder / "tools.json"
        listed.write_text(json.dumps(tools))
        clock = {"command": str(Path(sys.executable).with_name("mcp-server-time"))}
        servers: dict[str, Any] = {f"time{number}": clock for number in range(COLD + 1)}
        servers["far"] = {"url": far.url, "headers": {"Authorization": f"Bearer {TOKEN}"}}
        servers["big"] = mcp_server.entry(env={"TOOLS": str(listed)})
        (service.home / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
        service.cli("mcp", "reload")
        measure(service)


if __name__ == "__main__":
    main()
