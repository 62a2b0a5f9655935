"""From text to statements, and to the figures and ids in it. It knows nothing of a trace."""
