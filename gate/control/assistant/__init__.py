"""The stdio MCP server, through which a coding assistant uses the command line."""
