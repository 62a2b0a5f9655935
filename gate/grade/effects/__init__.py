"""What happened: the effects that were expected, those that stand, and what the agent saw."""
