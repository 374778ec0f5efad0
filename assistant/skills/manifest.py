"""What a skill's files say that it is: the Agent Skills format, read as people really save it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from assistant.skills.bundle import Files
from jarvis_project.errors import Refused
from texts import encodings
from texts.display import visible

MANIFEST = "SKILL.md"
LONGEST_DESCRIPTION, LONGEST_FRONT, MOST_TRIGGERS = 1024, 20_000, 40
INTERPRETERS = {".py": "python", ".sh": "bash", ".js": "node", ".mjs": "node", ".cjs": "node", ".rb": "ruby"}

_FRONT = re.compile(r"\s*---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_PLAIN_VALUE = re.compile(r"^([\w-]+):[ \t]*(?![|>][+-]?[ \t]*$)(\S.*(?:\n[ \t]+\S.*)*)", re.MULTILINE)
_TEST = re.compile(r"(?:tests?/|scripts/)?(?:test(?:[_-][^/]*)?|[^/]*[_.]test)\.\w+|tests?/test[^/]*")


@dataclass(frozen=True)
class Manifest:
    description: str = ""
    triggers: tuple[str, ...] = ()
    scripts: tuple[str, ...] = ()
    main_script: str = ""
    server: str = ""
    tests: tuple[str, ...] = ()
    requested_tools: str = ""


def check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise Refused(f"{name[:70]!r} is no name for a skill. Use up to 64 lower-case letters, digits and hyphens.")
    return name


def parse(files: Files) -> Manifest:
    front, _ = split(files)
    description = _line(front.get("description"))
    if not description:
        raise Refused(f"{MANIFEST} has no description. Add one that says when to use the skill.")
    extra = front["metadata"] if isinstance(front.get("metadata"), dict) else {}
    code = [path for path in sorted(files) if can_run(path, files[path])]
    tests = [path for path in code if _TEST.fullmatch(path)]
    code = [path for path in code if path not in tests and not path.startswith(("tests/", "test/"))]
    server = _named(extra, "server", code) or ("server.py" if "server.py" in code else "")
    scripts = [path for path in code if path != server]
    triggers = re.split("[,，、]", _line(extra.get("triggers") or front.get("triggers"), ","))
    return Manifest(
        description=description[:LONGEST_DESCRIPTION],
        triggers=tuple(dict.fromkeys(word.strip()[:100] for word in triggers if word.strip()))[:MOST_TRIGGERS],
        scripts=tuple(scripts),
        main_script=_named(extra, "script", scripts) or (scripts[0] if len(scripts) == 1 else ""),
        server=server,
        tests=tuple(tests),
        requested_tools=_line(front.get("allowed-tools"))[:LONGEST_DESCRIPTION],
    )


def split(files: Files) -> tuple[dict[str, Any], str]:
    """The front matter and the instructions."""
    content = files.get(MANIFEST, files.get(MANIFEST.lower()))
    if content is None:
        raise Refused(f"It has no {MANIFEST}. Put one at the top of the skill's folder.")
    try:
        text = encodings.decode(content)
    except encodings.NotText as fault:
        raise Refused(f"{MANIFEST} {fault} Save it as UTF-8.") from None
    found = _FRONT.match(text)
    if not found or len(found[1]) > LONGEST_FRONT:
        raise Refused(f"{MANIFEST} must begin with a name and a description, between two lines of ---.")
    return _front(found[1].replace("\xa0", " ")), text[found.end() :].strip()


def compose(name: str, description: str, instructions: str, **metadata: str) -> bytes:
    import yaml

    front = {"name": name, "description": _line(description)[:LONGEST_DESCRIPTION], "metadata": metadata}
    return f"---\n{yaml.safe_dump(front, allow_unicode=True, sort_keys=False)}---\n\n{instructions.strip()}\n".encode()


def _front(text: str) -> dict[str, Any]:
    import yaml

    # Many a description is not YAML, for a colon or a quote in it. The second try takes such values as they stand.
    literal = _PLAIN_VALUE.sub(lambda found: f"{found[1]}: |-\n  {' '.join(found[2].split())}", text)
    text = re.sub(r"(?m)^(description:[ \t]*)(?![\"'|>\s])(.* #.*)", r"\1|-\n  \2", text)  # no comment is meant
    for attempt in text, literal.replace("\t", "  "):
        with suppress(yaml.YAMLError, RecursionError):
            front = yaml.load(attempt, yaml.BaseLoader)
            if isinstance(front, dict):  # every value stays a string
                return front
    raise Refused(f"The top of {MANIFEST} is not YAML. Write one `key: value` a line.")


def _line(value: Any, between: str = " ") -> str:
    parts = value if isinstance(value, list) else [value]
    return visible(" ".join(between.join(part for part in parts if isinstance(part, str)).split()))


def can_run(path: str, content: bytes) -> bool:
    return PurePosixPath(path).suffix in INTERPRETERS or content.startswith(b"#!")


def _named(extra: dict[str, Any], key: str, among: list[str]) -> str:
    path = _line(extra.get(key)).removeprefix("./")
    return path if path in among else ""
