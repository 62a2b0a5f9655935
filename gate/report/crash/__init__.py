"""The report of `crash-test`."""
