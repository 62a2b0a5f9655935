"""Answering from the replies of an earlier run."""
