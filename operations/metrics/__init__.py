"""Prometheus metrics, read from the rows at each scrape: no process counts anything for itself."""
