"""Writes a plan that translates a Markdown document of any length in parts, with one glossary.

    python translate.py manual.md Chinese > plan.json && jarvis run plan.json

The parts go in parts/, and the result in translation.md. A part that loses a heading or a paragraph is sent back.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

PART = 2500  # characters: a small model can write that many in one reply
TERMS = 12


def split(text: str) -> list[str]:
    parts = [""]
    for block in re.split(r"\n\s*\n", text.strip()):
        if len(parts[-1]) + len(block) > (PART // 2 if block.startswith("#") else PART) and parts[-1]:
            parts.append("")
        parts[-1] += f"{block}\n\n"
    return parts


def translating(number: str, part: str, language: str) -> dict[str, object]:
    source, target = f"parts/source-{number}.md", f"parts/translated-{number}.md"
    Path(source).write_text(part, encoding="utf-8")
    headings, paragraphs = len(re.findall("(?m)^#", part)), part.count("\n\n")
    return {
        "id": f"part-{number}",
        "role": "executor",
        "goal": f"Read {source}. Translate all of it into {language}, using the glossary, and write that to {target}. "
        "Keep every # heading and every paragraph.",
        "depends_on": ["glossary"],
        "expected_evidence": ["read_file", "write_file"],
        "check": f"echo 'It needs {headings} # headings and {paragraphs} lines or more, all translated.'; "
        f"test $(grep -c '^#' {target}) -eq {headings} && test $(grep -c . {target}) -ge {paragraphs} "
        f"&& ! cmp -s {source} {target}",
    }


def plan(text: str, language: str) -> dict[str, object]:
    Path("parts").mkdir()  # not one that is there already, whose parts would be joined with these
    terms = ", ".join(term for term, _ in Counter(re.findall(r"\w{7,30}", text.lower())).most_common(TERMS))
    glossary = {"id": "glossary", "role": "analyst", "goal": f"Reply with one {language} term for each of: {terms}."}
    parts = [translating(f"{number:03}", part, language) for number, part in enumerate(split(text), 1)]
    join = {
        "id": "join",
        "depends_on": [part["id"] for part in parts],
        "tool": "run_command",
        "arguments": {
            "command": 'for part in parts/translated-*.md; do cat "$part"; echo; echo; done > translation.md'
        },
    }
    return {
        "goal": f"Translate a document into {language}, in parts, with one glossary.",
        "tasks": [glossary, *parts, join],
    }


if __name__ == "__main__":
    document, language = sys.argv[1:]
    print(json.dumps(plan(Path(document).read_text(encoding="utf-8-sig"), language), indent=1))
