"""The protocols by which an agent's calls arrive."""
