"""Plain text: decoding it, and showing it safely at a bounded size."""
