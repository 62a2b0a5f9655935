"""A team's own MCP servers, unmodified, as a world."""
