"""Builds a small project, and checks the report on it."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SKILL = Path(__file__).parents[1]
sample = json.loads((SKILL / "tests/sample.json").read_bytes())

with tempfile.TemporaryDirectory() as folder:
    for name, text in sample["files"].items():
        Path(folder, name).parent.mkdir(exist_ok=True)
        Path(folder, name).write_text(text, encoding="utf-8")
    environment = os.environ | {"PROJECT_FOLDER": folder}
    report = subprocess.check_output([sys.executable, SKILL / "scripts/report.py"], env=environment, encoding="utf-8")

for expected in sample["expected"]:
    assert expected in report, f"{expected!r} is not in:\n{report}"
