"""The fronts of the stand-ins: HTTP, SMTP, files and SQLite, and a pass-through to a model."""
