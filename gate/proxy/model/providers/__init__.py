"""Who serves the models: their table, their addresses, and their credentials."""
