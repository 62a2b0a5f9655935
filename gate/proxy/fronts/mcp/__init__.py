"""The MCP server that an agent sees. It must misbehave on purpose, so it does not use `mcp`."""
