"""What the OpenAPI description says of every operation alike."""

from typing import Any

_TEXT = {"type": "string"}
_CAUSE = {"type": "object", "required": ["code", "message"], "properties": {"code": _TEXT, "message": _TEXT}}
ERROR = {"type": "object", "required": ["error"], "properties": {"error": _CAUSE}}
FAILURES = {"4XX": "The request is refused, and the message says why.", "503": "Something that it needs is away."}


def add_errors(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    result["components"]["schemas"]["Error"] = ERROR
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    for operations in result["paths"].values():
        for operation in operations.values():
            operation["responses"] |= {code: {"description": why, "content": content} for code, why in FAILURES.items()}
    return result
