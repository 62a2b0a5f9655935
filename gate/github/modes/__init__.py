"""What the step does for each value of `mode`."""
