"""What a remote agent says that it did, and whether that includes its task's check."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

LARGEST_RESULT = 256 * 2**20  # bytes in the request, files included
CHECK = "check"
NOT_REPORTED = 'It was not reported. Run it, and add {"tool": "check", "ok": ..., "result": ...} to the evidence.'


@dataclass(frozen=True)
class Evidence:
    tool: str
    ok: bool
    arguments: dict[str, Any] = field(default_factory=dict)
    result: Any = None
    ran: bool = True

    def is_of(self, check: str) -> bool:
        """It names the check's command, or it is called "check" and names no other."""
        return str(self.arguments.get("command", check if self.tool == CHECK else "")).strip() == check

    def is_only(self, check: str) -> bool:
        return bool(check) and self.tool == CHECK and self.is_of(check)


def reported_check(command: str, evidence: Sequence[Evidence]) -> Evidence:
    """The check's last run. One that the agent does not mention has failed."""
    runs = [entry for entry in evidence if entry.is_of(command)]
    last = runs[-1] if runs else Evidence(CHECK, False, result=NOT_REPORTED, ran=False)
    return Evidence("run_command", last.ok, {"command": command}, last.result, last.ran)
