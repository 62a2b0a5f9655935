"""The chaosline command, with one module for each subcommand."""
