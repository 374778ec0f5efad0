"""A coder with no model: it writes the simplest rule that fits every example it has been told, in feedback too.

Any coding agent that reads a task from standard input can take its place.
"""

import json
import re
import sys
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

DIVISORS = [2, 3, 4, 5, 10, 100, 200, 400, 1000]


def rules() -> Iterator[str]:
    """A test of divisibility, then one with an exception, then one with an exception to that."""
    yield from (f"year % {a} == 0" for a in DIVISORS)
    yield from (f"year % {a} == 0 and year % {b} != 0" for a, b in combinations(DIVISORS, 2))
    yield from (f"year % {a} == 0 and (year % {b} != 0 or year % {c} == 0)" for a, b, c in combinations(DIVISORS, 3))


task = json.load(sys.stdin)
told = " ".join([task["goal"], *task["history"], task["feedback"]])
examples = {int(year): truth == "True" for year, truth in re.findall(r"is_leap\((\d+)\) is (True|False)", told)}
for rule in rules():
    if all(eval(rule, {"year": year}) == truth for year, truth in examples.items()):
        Path("leap.py").write_text(f"def is_leap(year):\n    return {rule}\n")
        print(f"Wrote leap.py. The rule `{rule}` fits all {len(examples)} examples.")
        break
else:
    sys.exit("No rule fits the examples.")
