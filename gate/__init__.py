"""Chaosline: break an agent's tools, then check what it did against what it said."""

__version__ = "1.0.0"
