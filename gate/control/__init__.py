"""MCP servers, the live view and the watchdog."""
