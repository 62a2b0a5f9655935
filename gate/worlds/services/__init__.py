"""The hosts that an agent calls, and what answers at each."""
