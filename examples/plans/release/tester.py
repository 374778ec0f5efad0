"""A tester with no model: it writes a test of the coder's file, runs it, and sends the work back if it fails."""

import os
import subprocess
import sys
from pathlib import Path

TEST = """\
import calendar
import unittest

from leap import is_leap


class LeapYears(unittest.TestCase):
    def test_agrees_with_the_calendar(self):
        wrong = [year for year in range(1600, 2401) if is_leap(year) != calendar.isleap(year)]
        if wrong:
            self.fail("In truth, " + ", ".join(f"is_leap({year}) is {calendar.isleap(year)}" for year in wrong))
"""

Path("test_leap.py").write_text(TEST)
tests = subprocess.run([sys.executable, "-m", "unittest", "test_leap"], capture_output=True, text=True)
print(tests.stderr)
if tests.returncode:
    Path(os.environ["JARVIS_FAILURE"]).write_text(f"rework: The tests fail.\n{tests.stderr}")
