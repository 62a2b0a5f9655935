"""Planners, the scheduler and one trial."""
