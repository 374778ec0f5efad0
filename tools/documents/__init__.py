"""PDF and Word documents as text. A worker imports `reading` and `searching`; the parsers run apart."""
