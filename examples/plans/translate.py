"""Writes a plan that translates a Markdown document of any length in parts, with one glossary.

    python translate.py manual.md Chinese > plan.json && jarvis run plan.json

The parts go in parts/, and the result in translation.md. A part that is cut short or merely copied is sent back.
A third argument sets a part's size. Use a hosted model: the local one drops text, and mixes the glossary in.
"""

import json
import re
import sys
from collections import Counter
from itertools import chain
from pathlib import Path

PART = 2500  # characters
TERMS = 12


def split(text: str, size: int) -> list[str]:
    parts = [""]
    for block in re.split(r"\n\s*\n", text.strip()):
        has_text = re.search(r"(?m)^[^#\n]", parts[-1])
        if has_text and len(parts[-1]) + len(block) > (size // 2 if block.startswith("#") else size):
            parts.append("")
        parts[-1] += f"{block}\n\n"
    return parts


def translating(number: str, part: str, language: str) -> list[dict[str, object]]:
    """A step reads the part, since a small model that reads a file itself tends to copy it."""
    source, target = f"parts/source-{number}.md", f"parts/translated-{number}.md"
    Path(source).write_text(part, encoding="utf-8")
    headings, paragraphs = len(re.findall("(?m)^#", part)), part.count("\n\n")
    checks = [
        f"test $(grep -c '^#' {target}) -eq {headings}",
        f"test $(grep -c . {target}) -ge {paragraphs}",
        f"test $(wc -c < {target}) -ge {len(part.encode()) // 3}",
        f"test $(grep -E '.{{20}}' {source} | grep -Ff - {target} | wc -c) -lt $(($(wc -c < {target}) * 3 / 4))",
    ]
    read = {"id": f"read-{number}", "tool": "read_file", "arguments": {"path": source}}
    translate = {
        "id": f"part-{number}",
        "role": "executor",
        "goal": f"Translate every sentence of the text above into {language}, with the glossary and the same layout. "
        f"Write only the {language} text to {target}, and then reply with one word.",
        "depends_on": ["glossary", read["id"]],
        "expected_evidence": ["write_file"],
        "check": f"echo 'It needs {headings} headings and every sentence, in the new language.'; {' && '.join(checks)}",
    }
    return [read, translate]


def plan(text: str, language: str, size: int = PART) -> dict[str, object]:
    Path("parts").mkdir()  # not one that is there already, whose parts would be joined with these
    terms = ", ".join(term for term, _ in Counter(re.findall(r"\w{7,30}", text.lower())).most_common(TERMS))
    glossary = {"id": "glossary", "role": "analyst", "goal": f"Give each of these and its {language} term: {terms}."}
    parts = [translating(f"{number:03}", part, language) for number, part in enumerate(split(text, size), 1)]
    join = {
        "id": "join",
        "depends_on": [translate["id"] for _, translate in parts],
        "tool": "run_command",
        "arguments": {
            "command": 'for part in parts/translated-*.md; do cat "$part"; echo; echo; done > translation.md'
        },
    }
    return {
        "goal": f"Translate a document into {language}, in parts, with one glossary.",
        "tasks": [glossary, *chain(*parts), join],
    }


if __name__ == "__main__":
    document, language, *size = sys.argv[1:]
    print(json.dumps(plan(Path(document).read_text(encoding="utf-8-sig"), language, *map(int, size)), indent=1))
