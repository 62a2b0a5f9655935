"""Small agents with known verdicts, run through the real runner: `python -m calibration`."""
