"""A backup is a gzipped tar: `manifest.json`, then `tables/TABLE` once for each batch of rows, then `home/PATH`."""
