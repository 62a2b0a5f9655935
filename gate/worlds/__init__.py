"""Simulated services and their ledgers."""
