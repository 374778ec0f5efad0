"""`python -m benchmarks.recall [--locomo FILE [--fit]] [--chinese] [--speed N]`, in a scratch home."""

import argparse
import os
import tempfile
from pathlib import Path

import django
from django.core.management import call_command

from processes import registry


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.recall")
    parser.add_argument("--locomo", type=Path, help="a JSON file of LoCoMo conversations")
    parser.add_argument("--fit", action="store_true", help="print weights fitted to its first three conversations")
    parser.add_argument("--chinese", action="store_true", help="100 model-written paraphrases")
    parser.add_argument("--speed", type=int, metavar="N", help="time queries among N memories")
    parser.add_argument("--home", help="keep the memories and their vectors here, for the next time")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"JARVIS_HOME": asked.home or scratch, "JARVIS_TIMEZONE": "UTC"}
        os.environ["DJANGO_SETTINGS_MODULE"] = "jarvis_project.settings"
        django.setup()
        call_command("migrate", verbosity=0)
        from benchmarks.recall import quality, speed

        try:
            if asked.locomo:
                (quality.fit if asked.fit else quality.locomo)(asked.locomo)
            if asked.chinese:
                quality.chinese()
            if asked.speed:
                speed.measure(asked.speed)
        finally:
            embedder = registry.running().get("embedder")
            if embedder:
                embedder.terminate()


if __name__ == "__main__":
    main()
