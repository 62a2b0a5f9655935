"""The calls behind every front: the command line, the Action, the MCP servers and pytest."""
