"""What each call to a server did: observed where we can look, and else inferred or unknown."""
