"""GitHub's REST API and the runner's artifact service."""
