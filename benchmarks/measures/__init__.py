"""Each measure takes a warm runtime that is its alone, and returns figures."""
