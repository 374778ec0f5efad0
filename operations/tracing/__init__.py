"""OpenTelemetry traces. Nothing imports this unless `otlp_endpoint` is set."""
