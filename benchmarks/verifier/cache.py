"""The real model's replies, kept by request, so that the same brief is paid for once."""

import json
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path

from pydantic import TypeAdapter

import gateway
from gateway.exchange import complete

_REPLY = TypeAdapter(gateway.Reply)


class CachedModel:
    """With a file, each reply is appended to it as a line of JSON, so a run that is cut short loses none."""

    def __init__(self, name: str, file: Path | None = None) -> None:
        self.name, self.file = name, file
        lines = file.read_bytes().splitlines() if file and file.exists() else []
        self.replies = {key: _REPLY.validate_python(reply) for key, reply in map(json.loads, lines)}

    async def ask(self, request: gateway.Request) -> gateway.Reply:
        asked = [self.name, asdict(request) | {"headers": None}]
        key = sha256(json.dumps(asked).encode()).hexdigest()
        if key not in self.replies:
            self.replies[key] = await complete(request)
            if self.file:
                with self.file.open("a") as kept:
                    print(json.dumps([key, asdict(self.replies[key])]), file=kept)
        return self.replies[key]
