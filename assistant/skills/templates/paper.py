"""Prints a LaTeX paper's sections with their lengths, its TODOs and its last edit."""

import re
from pathlib import Path

import project  # type: ignore[import-not-found]

HEADING = re.compile(
    r"\\(chapter|section|subsection)\*?\s*+(?:\[[^][]*\]\s*)?\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}"
)
INPUT = re.compile(r"\\(?:input|include|subfile)\s*\{([^{}]*)\}|\\(?:sub)?import\s*\{([^{}]*)\}\{([^{}]*)\}")
NOT_PROSE = re.compile(r"\\(?:begin|end|label|\w*ref|cite\w*|bibliography\w*)\{[^{}]*\}|\\[a-zA-Z]+")
MOST = 60


def expanded(path: Path, top: Path, seen: list[Path]) -> str:
    """The file without its comments, and with what it includes."""
    seen.append(path)

    def included(found: re.Match[str]) -> str:
        name = "/".join(part.strip() for part in found.groups() if part)
        options = ((base / f"{name}{suffix}").resolve() for base in (top, path.parent) for suffix in (".tex", ""))
        return next((expanded(each, top, seen) for each in options if each in SOURCES and each not in seen), "")

    text = re.sub(r"(?<!\\)%.*", "", project.read(path)).partition("\\end{document}")[0]
    return INPUT.sub(included, re.sub(r"(?s)\\begin\{(comment|verbatim)\}.*?(?:\\end\{\1\}|\Z)", "", text))


def paper(path: Path) -> tuple[list[str], list[Path]]:
    seen: list[Path] = []
    return HEADING.split(expanded(path, path.parent, seen))[1:], seen


def length(text: str) -> int:
    return len(re.findall(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+", NOT_PROSE.sub(" ", text)))


SOURCES = [path.resolve() for path in project.files(".tex")]
project.begin(project.files(".tex", ".bib"))
mains = [path for path in SOURCES if re.search(r"(?m)^[^%\n]*\\documentclass", project.read(path))] or SOURCES
if mains:
    # Of several documents, the paper is the one called main, or else the one with the most sections.
    papers = {path: paper(path) for path in mains}
    main = max(papers, key=lambda path: (bool(papers[path][0]) and path.stem == "main", len(papers[path][0])))
    parts, used = papers[main]
    sections = list(zip(parts[::3], parts[1::3], parts[2::3], strict=True))
    print(f"Sections of {project.name(main)}:" if sections else "It has no sections yet.")
    for level, title, text in sections[:MOST]:
        title = " ".join(re.sub(r"\\label\{[^{}]*\}|\\[a-zA-Z]+(?=\{)|[{}]", "", title).split())
        print(f"{'  ' * (level == 'subsection')}- {title} ({length(text)} words)")
    if len(sections) > MOST:
        print(f"and {len(sections) - MOST} more")
    lines = (line for path in used for line in project.read(path).splitlines())
    todos = [line.strip() for line in lines if re.search(r"TODO|FIXME|\\todo\b", line)]
    print(f"TODOs: {len(todos)}", *(f"- {line[:120]}" for line in todos[:8]), sep="\n")
