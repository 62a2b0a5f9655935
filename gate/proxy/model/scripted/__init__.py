"""A model that follows a Python function: for the demo, the examples and tests."""
