"""`python -m benchmarks.verifier [--half held_out] [--arms code model both]`, over a scratch database."""

import argparse
import os
import tempfile
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command

from benchmarks.verifier import cases
from processes import registry

ARMS = ["code", "model", "both"]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.verifier")
    parser.add_argument("--half", choices=cases.HALVES, default="tuning")
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS, help="who judges")
    parser.add_argument("--only", nargs="+", metavar="ID", default=[], help="replay just these cases")
    parser.add_argument("--model", default="local", help="the verifier's model")
    parser.add_argument("--cache", type=Path, metavar="FILE", help="keep the model's replies here, for the next time")
    parser.add_argument("--home", metavar="DIR", help="use this home's settings and model server, and leave that up")
    parser.add_argument("--show", action="store_true", help="print each outcome and its reason")
    parser.add_argument("--brief", metavar="ID", help="only print what the verifier is told about this case")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write every outcome here")
    return parser


def main() -> None:
    parser = _parser()
    asked = parser.parse_args()
    known = {case.id: case for case in cases.load(asked.half)}
    chosen = [asked.brief] if asked.brief else asked.only or list(known)
    unknown = set(chosen) - known.keys()
    if unknown:
        parser.error(f"the {asked.half} half has no case {min(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"JARVIS_HOME": asked.home or scratch, "JARVIS_MODEL": asked.model, "JARVIS_TIMEZONE": "UTC"}
        os.environ |= {"JARVIS_EMBEDDING_MODEL": "none", "DJANGO_SETTINGS_MODULE": "jarvis_project.settings"}
        settings.DATABASES["default"] = {"ENGINE": "jarvis_project.sqlite", "NAME": Path(scratch, "cases.sqlite3")}
        django.setup()
        call_command("migrate", verbosity=0)
        from benchmarks.verifier.measure import measure

        try:
            measure([known[name] for name in chosen], asked)
        finally:
            if not asked.home and (server := registry.running().get("model")):
                server.terminate()


if __name__ == "__main__":
    main()
