"""Load, check and select scenarios."""
