"""What happens to a call, and when."""
