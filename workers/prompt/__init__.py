"""What an agent sends to its model."""
