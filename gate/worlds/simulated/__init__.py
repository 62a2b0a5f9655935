"""The built-in services: payments, db, email, fs, http and search."""
