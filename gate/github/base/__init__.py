"""What a run is compared with: a stored report, or a run of the base commit."""
