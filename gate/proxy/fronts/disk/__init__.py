"""Files and SQLite rows, which an agent writes with no request."""
