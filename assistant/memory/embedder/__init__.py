"""The process that holds the embedding model and the vectors. No other imports this package."""
