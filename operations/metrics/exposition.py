"""The page that Prometheus reads."""

from collections.abc import Iterator
from itertools import accumulate, product

from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from operations.metrics import counting
from operations.metrics.counting import BOUNDS, MILLION, SUM
from operations.metrics.gauges import gauges
from orchestration.actions import counters
from orchestration.actions.counters import Totals
from orchestration.models import Run

KINDS = ("request", "chore")
# Each label with the values that are known beforehand. Those series begin at 0, or `increase` would miss their first.
COUNTERS: dict[str, tuple[str, dict[str, tuple[str, ...]]]] = {
    "runs_ended": ("Runs that have ended.", {"kind": KINDS, "status": Run.ENDED}),
    "tasks_ended": ("The tasks of runs that have ended.", {"role": (), "status": ()}),
    "model_calls": ("Replies from models.", {"kind": KINDS}),
    "tokens": ("Tokens used.", {"kind": KINDS, "direction": ("input", "output")}),
    "cost_usd": ("The cost of the calls whose price is known.", {"kind": KINDS}),
    "tool_calls": ("Tool calls that have a result.", {"tool": (), "outcome": ()}),
    "verdicts": ("Verdicts on tasks and rounds.", {"by": ("code", "model"), "outcome": ("accepted", "rejected")}),
    "verifications": ("Ended runs that were to be verified.", {"outcome": ("passed", "failed")}),
}
HISTOGRAMS: dict[str, tuple[str, dict[str, tuple[str, ...]]]] = {
    "run_duration_seconds": ("From a request to its end.", {"kind": KINDS, "mode": ("direct", "collaboration")}),
    "reminder_lateness_seconds": ("From a reminder's time to its firing.", {}),
}


class Store(Collector):
    def collect(self) -> Iterator[Metric]:
        totals = counters.totals(counting.count)
        yield from (_counter(name, totals) for name in COUNTERS)
        yield from (_histogram(name, totals) for name in HISTOGRAMS)
        yield from gauges()


def render(accept: str) -> tuple[bytes, str]:
    encode, content_type = choose_encoder(accept)
    return encode(Store()), content_type


def _counter(name: str, totals: Totals) -> Metric:
    text, labels = COUNTERS[name]
    family = CounterMetricFamily(f"jarvis_{name}", text, labels=list(labels))
    for values in sorted({*product(*labels.values()), *(values for each, values in totals if each == name)}):
        family.add_metric(values, totals[name, values] / (MILLION if name == "cost_usd" else 1))
    return family


def _histogram(name: str, totals: Totals) -> Metric:
    text, labels = HISTOGRAMS[name]
    family = HistogramMetricFamily(f"jarvis_{name}", text, labels=list(labels))
    for values in product(*labels.values()):
        numbers = accumulate(totals[name, (*values, str(bound))] for bound in BOUNDS[name])
        buckets = list(zip(map(floatToGoString, BOUNDS[name]), numbers, strict=True))
        family.add_metric(values, buckets, totals[name, (*values, SUM)] / MILLION)
    return family
