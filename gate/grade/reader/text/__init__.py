"""From an answer as it was printed to plain sentences."""
