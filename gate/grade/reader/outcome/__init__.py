"""From statements to the claim that they add up to."""
