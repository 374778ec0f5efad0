"""Plain text: decoding it, reading event streams, and showing it safely at a bounded size."""
