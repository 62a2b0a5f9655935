"""One trial: its world, its network and its agent."""
