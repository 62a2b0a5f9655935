"""A run that can be watched and steered: its page, its MCP server and its event stream."""
