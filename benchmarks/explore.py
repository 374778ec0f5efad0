"""The time that `jarvis explore` takes over 100,000 files: `python -m benchmarks.explore`.

It is the whole command, with the service running and the folders in the system's cache: the median of three.
"""

import statistics
import time
from pathlib import Path

from tests.support.service import Service

FILES, FILES_A_FOLDER = 100_000, 10
PROJECTS = (1, 100, 1000, 5000)
README = "# Project {}\n\nA small tool.\n\nStatus: in use\n\n## TODO\n\n- [ ] Write the manual, due 2031-03-15\n"
README += (
    "\n## Usage\n\nCall it with the name of a file, and it prints what it finds there.\n\n```\ntool a.txt\n```\n" * 10
)
MANIFESTS = [
    ("pyproject.toml", '[project]\nname = "tool"\n', "py"),
    ("package.json", '{"name": "tool", "scripts": {}}', "js"),
    ("Cargo.toml", '[package]\nname = "tool"\n', "rs"),
    ("main.tex", "\\documentclass{article}\n", "csv"),
]


def lay_out(top: Path, projects: int) -> None:
    for number in range(projects):
        manifest, content, suffix = MANIFESTS[number % len(MANIFESTS)]
        project = top / f"project-{number}"
        project.mkdir(parents=True)
        (project / manifest).write_text(content)
        (project / "README.md").write_text(README.format(number))
        for file in range(FILES // projects - 2):
            folder = project / "src" / f"part-{file // FILES_A_FOLDER}"
            if not file % FILES_A_FOLDER:
                folder.mkdir(parents=True)
            (folder / f"file-{file}.{suffix}").touch()


def seconds(service: Service, *arguments: str, projects: int) -> float:
    times = []
    for _ in range(3):
        began = time.monotonic()
        listed = service.cli("explore", *arguments).stdout
        times.append(time.monotonic() - began)
        if listed.count("Write the manual") != projects:
            raise SystemExit(f"Expected {projects} projects, and got: {listed[:500]}")
    return round(statistics.median(times), 2)


def main() -> None:
    with Service() as service:
        for projects in PROJECTS:
            top = service.folder / str(projects)
            lay_out(top, projects)
            as_json, as_text = (seconds(service, str(top), *form, projects=projects) for form in (["--json"], []))
            print(f"{FILES:,} files in {projects:,} projects: {as_json} s as JSON, {as_text} s as text", flush=True)


if __name__ == "__main__":
    main()
