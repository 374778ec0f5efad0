"""Measure Jarvis beside its peers."""

import argparse
import asyncio
import json
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import model
from benchmarks.measures import speed
from benchmarks.runtimes import jarvis
from benchmarks.workloads import FAN4

RUNTIMES = {"jarvis": jarvis.started, "jarvis-postgres": partial(jarvis.started, on_postgres=True)}
MEASURES = {measure.__name__: measure for measure in (speed.fan4, speed.burst, speed.uneven)}


async def main(measures: list[str], runtimes: list[str], quick: bool) -> None:
    for name in runtimes:
        with tempfile.TemporaryDirectory(prefix="jarvis-benchmark-") as folder:
            async with model.started(Path(folder)) as mock, RUNTIMES[name](mock, Path(folder)) as runtime:
                await runtime.checked(FAN4, each=2)
                for measure in measures:
                    figures = json.dumps(await MEASURES[measure](runtime, quick))
                    print(name, measure, json.loads(figures, parse_float=lambda text: round(float(text), 2)))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("measures", nargs="*", default=list(MEASURES))
parser.add_argument("--on", nargs="+", choices=RUNTIMES, default=list(RUNTIMES))
parser.add_argument("--quick", action="store_true")
options = parser.parse_args()
asyncio.run(main(options.measures, options.on, options.quick))
