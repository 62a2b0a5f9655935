"""Cells as Docker containers: the engine, the image, and each trial's network."""
