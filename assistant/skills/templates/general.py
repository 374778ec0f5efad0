"""Prints a project's latest edits and the unticked boxes in its notes."""

import re

import project  # type: ignore[import-not-found]

OPEN_ITEM = re.compile(r"(?m)^[ \t]*[-*+] \[ \] +(.+)")

files = project.files()
project.begin(files)
print(f"Files: {len(files)}. Edited most recently:", *(f"- {project.edit(path)}" for path in files[:8]), sep="\n")
notes = [path for path in files if path.suffix.lower() == ".md"][:500]
items = [f"- {item[:120]} ({project.name(path)})" for path in notes for item in OPEN_ITEM.findall(project.read(path))]
print(f"Open items: {len(items)}", *items[:10], sep="\n")
