"""MCP on the wire, for both ends of the proxy: messages, protocol versions and headers."""
