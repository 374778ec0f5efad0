"""Sending traces from a thread of the web process. No worker waits for a collector, or knows of one."""

import logging
import os
import threading
import time
from datetime import timedelta

from django.db import connection
from django.utils import timezone
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from jarvis_project import config
from operations.tracing.spans import Trace
from orchestration.actions import traces
from orchestration.store.session import release_connection

log = logging.getLogger(__name__)

PATH = "/v1/traces"
SECONDS, LONGEST_PAUSE = 1, 60
RUNS, SPANS = 50, 2000  # in a batch, and in a request
KEPT_FOR = timedelta(days=1)


def start() -> None:
    exporter = OTLPSpanExporter(config.current().otlp_endpoint.removesuffix(PATH) + PATH)
    threading.Thread(target=_keep_sending, args=[exporter], name="traces", daemon=True).start()


def _keep_sending(exporter: SpanExporter) -> None:
    resource = Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", "jarvis")})
    pause = SECONDS
    while True:
        try:
            pause = SECONDS if send_all(exporter, resource) else min(2 * pause, LONGEST_PAUSE)
        except Exception:
            log.exception("Traces could not be sent, and will be tried again")
            connection.close()
            pause = min(2 * pause, LONGEST_PAUSE)
        release_connection()
        time.sleep(pause)


def send_all(exporter: SpanExporter, resource: Resource) -> bool:
    """False if the collector did not take them. They are then kept, for a day."""
    while runs := list(traces.unsent().order_by("ended_at")[:RUNS]):
        since = timezone.now() - KEPT_FOR
        fresh = [run for run in runs if run.ended_at and run.ended_at > since]
        if not _send(exporter, [span for run in fresh for span in Trace(run, resource).spans()]):
            return False
        traces.close([run.id for run in runs])
        dropped = len(runs) - len(fresh)
        if dropped:
            log.warning("%d traces are dropped, since no collector took them in a day", dropped)
    return True


def _send(exporter: SpanExporter, spans: list[ReadableSpan]) -> bool:
    release_connection()
    return all(exporter.export(spans[i : i + SPANS]) == SpanExportResult.SUCCESS for i in range(0, len(spans), SPANS))
