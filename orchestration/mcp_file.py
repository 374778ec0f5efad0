"""`mcp.json` in the home: the MCP servers, in the form that people paste from other programs.

It holds their secrets, so no message here quotes a value, and nothing from it is stored but names and a hash.
"""

import hashlib
import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field, ValidationError, model_validator

from jarvis_project import config
from jarvis_project.errors import Refused
from texts import encodings
from texts.display import explain

MOST_BYTES, MOST_SERVERS, LONGEST_NAME, LONGEST_WAIT = 1_000_000, 100, 100, 3600
_VARIABLE = re.compile(r"\$\{(?:env:)?((?:(?!:-)[^{}])*+)(?::-([^}]{0,1000}+))?\}")
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'  # one that is left open is passed over too, and not tried again at each quote
_NOT_JSON = re.compile(rf"{_STRING}|[“”]([^“”\n]*+)[“”]|(//[^\n]*|/\*(?s:.*?)(?:\*/|\Z))|([^\0-\x7f])")
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
_LOOK_ALIKES = dict(zip("，：｛｝［］\u3000\xa0\ufeff\u200b", ",:{}[]    ", strict=True))


def _expanded(text: str) -> str:
    def value(found: re.Match[str]) -> str:
        name, default = found.groups()
        if name.startswith("JARVIS_"):
            raise ValueError(f"{name} is Jarvis's own, and no server gets it")
        if name not in os.environ and default is None:
            raise ValueError(f"the variable {name} is not set where Jarvis runs; set it and restart Jarvis")
        return os.environ.get(name) or default or ""

    return re.sub(r"^~(?=/|$)", lambda _: str(Path.home()), _VARIABLE.sub(value, text))


Text = Annotated[str, AfterValidator(_expanded)]


class Entry(BaseModel):
    """Other programs' keys, such as `autoApprove`, are ignored."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, hide_input_in_errors=True)

    type: Literal["stdio", "http", "sse"]
    command: Text = ""
    args: list[Text] = Field([], repr=False)
    env: dict[str, Text] = Field({}, repr=False)
    cwd: Text = ""
    url: Text = Field("", repr=False, validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[str, Text] = Field({}, repr=False)
    timeout: float = Field(120, gt=0, le=1000 * LONGEST_WAIT)

    @model_validator(mode="before")
    @classmethod
    def _as_others_write_it(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            raise ValueError('a server is an object, as in {"command": "uvx", "args": ["mcp-server-time"]}')
        fields = {key: value for key, value in fields.items() if value is not None}
        env = fields.get("env")
        if isinstance(env, dict):
            fields["env"] = {key: json.dumps(each) if isinstance(each, bool) else each for key, each in env.items()}
        is_sse = re.search(r"/sse/?(\?|$)", str(fields.get("url") or fields.get("serverUrl")))
        implied = "stdio" if "command" in fields else "sse" if is_sse else "http"
        kind = str(fields.get("type") or fields.get("transport") or implied).lower()
        return fields | {"type": re.sub("^streamable[-_]?", "", kind)}

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a command or a url")
        if bool(self.command) != (self.type == "stdio"):
            raise ValueError(f"the type {self.type} takes no {'command' if self.command else 'url'}")
        if self.url and not (re.match("https?://", self.url) and urlsplit(self.url).hostname):
            raise ValueError("the url must start with http:// or https://, and name a host")
        for name, value in self.headers.items():
            if not re.fullmatch("[ -~]*", name + value.strip()):
                raise ValueError(f"the header {name} has characters that HTTP does not allow; copy it again")
        return self

    @property
    def seconds(self) -> float:
        """Some programs count a timeout in milliseconds."""
        return self.timeout / 1000 if self.timeout > LONGEST_WAIT else self.timeout

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.model_dump(exclude={"timeout"}), sort_keys=True).encode()).hexdigest()


@dataclass
class Servers:
    usable: dict[str, Entry] = field(default_factory=dict)
    broken: dict[str, str] = field(default_factory=dict)
    disabled: list[str] = field(default_factory=list)


def path() -> Path:
    return config.home() / "mcp.json"


def read() -> Servers:
    """A fault in one entry stays with that entry. `Refused` means that the file as a whole cannot be read."""
    servers = Servers()
    for name, fields in _listed(_parsed(_text())).items():
        if isinstance(fields, dict) and (fields.get("disabled") in (True, "true") or fields.get("enabled") is False):
            servers.disabled.append(name)
            continue
        try:
            servers.usable[name] = Entry.model_validate(fields)
        except ValidationError as error:
            servers.broken[name] = f"Its entry in mcp.json is wrong: {explain(error)}"
    return servers


def _text() -> str:
    try:
        with path().open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise Refused(f"Cannot read {path()}: {error.strerror}.") from None
    if len(data) > MOST_BYTES:
        raise Refused(f"{path()} is over 1 MB. Keep only its mcpServers.")
    try:
        return encodings.decode(data)
    except encodings.NotText as fault:
        raise Refused(f"{path()} {fault} Save it again as UTF-8.") from None


def _as_json(found: re.Match[str]) -> str:
    in_curly_quotes, comment, character = found.groups()
    if comment:
        return re.sub(".", " ", comment)  # an error's line and column stay true
    return _LOOK_ALIKES.get(character, found[0]) if in_curly_quotes is None else f'"{in_curly_quotes}"'


def _parsed(text: str) -> Any:
    text = _NOT_JSON.sub(_as_json, text)
    if text.lstrip()[:1] in ('"', ""):  # copied from inside another program's settings, or empty
        text = f"{{{text}}}"
    try:
        return json.loads(_LAST_COMMA.sub(lambda found: found[1] or " ", text), object_pairs_hook=_each_once)
    except json.JSONDecodeError as error:
        raise Refused(f"{path()} is not JSON at line {error.lineno}, column {error.colno}: {error.msg}.") from None


def _each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value:
            raise Refused(f"{path()} has {key[:LONGEST_NAME]!r} twice. Join the two, or rename one.")
    return found


def _listed(whole: Any) -> dict[str, Any]:
    listed = whole.get("mcpServers", whole.get("servers", whole)) if isinstance(whole, dict) else None
    if not isinstance(listed, dict) or isinstance(listed.get("command") or listed.get("url"), str):
        raise Refused(f'{path()} must name its servers, as in {{"mcpServers": {{"NAME": {{"command": "..."}}}}}}.')
    if len(listed) > MOST_SERVERS:
        raise Refused(f"{path()} has {len(listed)} servers, and may have {MOST_SERVERS}.")
    odd = [name for name in listed if not (0 < len(name) <= LONGEST_NAME and name.isprintable())]
    if odd:
        raise Refused(f"{odd[0][:40]!r} in {path()} is no name for a server: use 1 to {LONGEST_NAME} characters.")
    return listed
