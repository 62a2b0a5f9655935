"""From a sentence to its statements, each with a mood and a subject."""
