import sys
from datetime import timedelta

import pytest
from django.utils import timezone

from jarvis_project import extras
from orchestration.actions import runs, steering, traces
from orchestration.models import Run

pytest.importorskip("opentelemetry.exporter.otlp.proto.http")

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from operations.tracing import exporter

SAMPLED = f"00-{'a' * 32}-{'b' * 16}-01"


def cancelled(owner, header=""):
    with traces.called_from(header):
        steering.cancel(run := runs.submit(owner, "Work."))
    return run


def test_a_run_is_marked_only_while_tracing_is_on_and_a_bad_header_is_ignored(owner, configure):
    assert cancelled(owner, SAMPLED).unsent_trace is None
    configure(otlp_endpoint="http://127.0.0.1:4318")
    headers = SAMPLED, SAMPLED.replace("a", "0"), f"{SAMPLED}\n", ""
    assert [cancelled(owner, each).unsent_trace for each in headers] == [SAMPLED, "", "", ""]


def test_only_ended_sampled_and_recent_runs_are_sent_and_each_once(owner, configure):
    configure(otlp_endpoint="http://127.0.0.1:4318")
    wanted, going, old = cancelled(owner), runs.submit(owner, "Work."), cancelled(owner)
    cancelled(owner, SAMPLED.replace("-01", "-00"))
    Run.objects.filter(pk=old.pk).update(ended_at=timezone.now() - timedelta(days=2))
    sink = InMemorySpanExporter()
    assert exporter.send_all(sink, Resource({})) and exporter.send_all(sink, Resource({}))
    assert [span.context.trace_id for span in sink.get_finished_spans() if span.name == "run"] == [wanted.id.int]
    assert list(Run.objects.exclude(unsent_trace=None)) == [going]


def test_without_the_extra_the_error_ends_with_its_install_command(monkeypatch):
    monkeypatch.delitem(sys.modules, exporter.__name__)
    monkeypatch.setitem(sys.modules, "opentelemetry.exporter.otlp.proto.http.trace_exporter", None)
    with pytest.raises(extras.MissingExtra, match=r"install .*opentelemetry-sdk"):
        extras.load(exporter.__name__, "tracing")
