"""From text to statements, and to what they claim. It knows nothing of a trace."""
